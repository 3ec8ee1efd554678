/* A type, flattened into the fields that its bytes belong to. See types in schema/names.sql. */
#pragma once

#include "analyzer/names/types/type.h"
#include "schema/db.h"

struct field {
	int64_t id;
	const char *name;
	const struct member *leaf;	/* the innermost member */
	const struct member *outermost; /* which a programmer can move */
	int64_t offset, size;
	const struct type
		*alternatives;	      /* the union that it is, if its members are not told apart */
	struct field *members, *next; /* those that instructions have told: see layout_add_member */
};

/* Offset x is in the field if lo <= x < hi and (x - lo) % stride < width. */
struct field_range {
	int64_t lo, hi, stride, width;
	struct field *field;
};

struct layout {
	const char *identity;
	int64_t id;
	const char *name;
	struct type *type; /* the first that had this layout; NULL if only its name is known */
	int64_t size, alignment; /* 0 if only its name is known */
	struct field **fields;
	size_t field_count;
	struct field_range *ranges; /* by lo */
	size_t range_count;
	bool is_used;	/* by this analysis, so it will be stored */
	bool is_quoted; /* its declaration has been looked for */
};

/* The layouts of one analysis. Equal ones from different units and modules are one. */
struct layouts {
	struct arena *arena;
	struct map by_identity; /* MAP_OF_STRINGS(struct layout) */
	int64_t field_count;
};

/* NULL for NULL. */
struct layout *layout_of(struct layouts *layouts, struct type *type);
struct layout *layout_of_name(struct layouts *layouts, const char *name);
/* A field inside one that is a union: a copy of the model, unless there is one of its name. */
struct field *layout_add_member(struct layouts *layouts, struct field *whole, struct field model);
MUST_CHECK struct error *layouts_store(const struct layouts *layouts, struct db *db);

/* NULL in a hole. */
const struct field_range *layout_range_at(const struct layout *layout, int64_t offset);
struct field *layout_field_at(const struct layout *layout, int64_t offset);
