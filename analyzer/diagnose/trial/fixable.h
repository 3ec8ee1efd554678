/* An object, as far as it matters to a fix that `loadstone try` applies. */
#pragma once

#include "analyzer/diagnose/language.h"
#include "analyzer/query/report.h"
#include "base/fix.h"

/* Starts zeroed. It owns its text. */
struct fixable {
	int64_t id, size;
	char *name, *variable, *label, *kind;
	char *place;	 /* "solver.c:97", or NULL */
	char *allocator; /* as in the table `sites`; NULL unless the capture has its stacks */
	enum language language;
	bool is_mapped;	  /* all of it comes from the program's own mmap */
	bool is_in_image; /* of an executable or a library */
	bool is_named_range;
	bool holds_single_values; /* each block has one of a known type, and no array */
	bool is_part;		  /* of blocks that hold other objects too */
};

typedef VEC(struct fixable) fixables;

/* `ids` is as "12,15". */
MUST_CHECK struct error *fixables_read(struct report *report, const char *ids, fixables *objects);
void fixables_clear(fixables *objects);

/* Why the fix cannot be applied to it, as a static clause; NULL if it can. */
const char *fixable_obstacle(const struct fixable *object, enum fix_kind kind);
