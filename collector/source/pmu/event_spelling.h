/*
 * The syntax of perf's event strings, without their meaning:
 *
 *   list   EVENT,...  in which {EVENT,...}:MODIFIERS may stand for several
 *   EVENT  NAME[:MODIFIERS]  or  NAME/TERM,.../[MODIFIERS]
 *   TERM   NAME[=VALUE]
 */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/vec.h"

enum {
	SPELLING_NAME_SIZE = 64
};

struct modifiers {
	bool user, kernel, hypervisor;
	unsigned precise; /* the number of p's */
	bool most_precise;
};

/* The cursors point into the string that was parsed. */
struct spelling {
	struct cursor text; /* the whole event */
	char name[SPELLING_NAME_SIZE];
	bool has_terms;
	struct cursor terms;
	struct modifiers modifiers; /* its own and its group's */
};

struct spellings {
	VEC(struct spelling) list;
};

struct event_term {
	char name[SPELLING_NAME_SIZE];
	bool has_value;
	uint64_t value;	    /* 1 if none is given */
	struct cursor text; /* in place of a value, for the term "name" */
};

/* Appends each event of the list. The caller frees spellings->list, also after an error. */
MUST_CHECK struct error *event_spelling_parse(const char *list, struct spellings *spellings);
/* Steps over one term and its comma. */
MUST_CHECK struct error *event_spelling_next_term(struct cursor *terms, struct event_term *term);
