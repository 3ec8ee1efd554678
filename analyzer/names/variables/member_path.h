/*
 * The members and subscripts that lead from a variable to a block, as in ".grid.rows[]". It grows
 * from its end. A dot stands for an arrow too, and the members of a container are left out.
 */
#pragma once

#include "analyzer/names/flow/root.h"

struct member_path {
	const char *text;
	const char *hidden; /* a home-made container's pointer that would come first, or NULL */
	int members;
	bool is_captured; /* it starts with a variable that a closure holds, so it is complete */
};

/*
 * Puts before the path the way from the start of `at`'s object to the `wanted` that lies there.
 * NULL wants any pointer. False, with the path unchanged, if no such thing lies there.
 */
bool member_path_prepend(struct arena *arena, struct member_path *path, const struct lvalue *at,
			 const struct type *wanted);
/* Whether a name starts with one of the words, as m_data or end_of_storage do. NULL ends them. */
bool member_path_is_among(const char *name, const char *const *words);
