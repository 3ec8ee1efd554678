/* What a screen is about, and what a row of any table is about. */
#pragma once

#include "analyzer/query/filter.h"
#include "analyzer/query/table.h"

enum focus_part {
	FOCUS_OBJECT,
	FOCUS_TYPE,
	FOCUS_FUNCTION,
	FOCUS_THREAD,
	FOCUS_PROCESS,
	FOCUS_PROGRAM,
	FOCUS_RECORDING, /* only beside a thread or a process, whose numbers recordings repeat */
	FOCUS_PARTS,
};

/* Starts zeroed, and owns its texts. An object goes by its identity, since ids change each time. */
struct focus {
	char *values[FOCUS_PARTS];
	char *object_label;
};

MUST_CHECK struct error *focus_copy(const struct focus *focus, struct focus *copy);
void focus_clear(struct focus *focus);
/* Narrows a filter by all but the object. The filter borrows the texts. */
void focus_apply(const struct focus *focus, struct filter *filter);

struct subject {
	enum focus_part part;
	const char *view;      /* that says most about it */
	const char *lead;      /* for people, before its value */
	struct db_value value; /* the row's; for an object, its id */
};

/* By the first of its columns that stands for something. False if none does. */
bool focus_find_subject(const struct table *table, size_t row, struct subject *subject);
