/* Which object, type or field of one capture is which of the other. */
#pragma once

#include "analyzer/present/diff/change.h"
#include "analyzer/query/report.h"
#include "base/arena.h"

enum level {
	LEVEL_OBJECT,
	LEVEL_TYPE,
	LEVEL_FIELD,
	LEVEL_COUNT,
};

/* One row of a diff. What does not apply at its level is NULL. */
struct pair {
	const char *name;	  /* as the later capture has it */
	const char *earlier_name; /* if that differs */
	const char *label;	  /* what people see: see object_labels.h */
	const char *kind, *variable, *type, *field;
	struct change change;
};

/* Starts zeroed. */
struct pairing {
	struct arena arena;
	struct change total; /* samples outside any object included */
	VEC(struct pair *) pairs[LEVEL_COUNT];
	struct map objects[SIDE_COUNT]; /* by id */
	struct map names[LEVEL_COUNT];	/* of types and of fields */
};

MUST_CHECK struct error *pairing_make(struct pairing *pairing, struct report *const reports[]);
/* NULL for an id that the capture does not have. */
struct pair *pairing_of_object(const struct pairing *pairing, enum diff_side side, int64_t id);
/* The same for a type or a field. `name` may be NULL. */
struct pair *pairing_of_name(const struct pairing *pairing, enum level level, const char *name);
void pairing_clear(struct pairing *pairing);
