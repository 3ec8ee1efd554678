/*
 * Divides memory that holds many things by what its instructions say of them: a heap or a mapping
 * whose blocks were not tracked, and a site that makes many types.
 */
#pragma once

#include "analyzer/names/origin_parts.h"
#include "analyzer/names/uses.h"

/* One such object, with its uses. */
struct mixed_memory {
	struct naming *naming;
	struct object *whole; /* a site may have others, for other variables */
	struct pool_use {
		const struct memory_use *use;
		struct object *whole;
		const char *home; /* equal in one pool */
		bool is_placed;	  /* it has been given to a part */
	} * uses, *end;
	double samples;
};

MUST_CHECK struct error *pools_divide(struct naming *naming);

/* What the instruction takes the memory for; NULL if that is unknown. */
static inline struct layout *pool_layout_of(const struct pool_use *use)
{
	return use->use->instruction ? use->use->instruction->layout : NULL;
}

/*
 * The part with that type and variable; either may be NULL. Unless `is_own`, it is one object in
 * all the mappings of the program.
 */
struct object *pool_part(const struct mixed_memory *pool, const struct memory_use *use,
			 struct layout *layout, const struct variable_name *name, bool is_own);
