/*
 * The object, type and field of a sample. The views placed_rows and named_rows in
 * schema/row_views.sql say the same in SQL, and must agree with this.
 */
#pragma once

#include "analyzer/names/named_instruction.h"
#include "analyzer/names/origin.h"

/* Offsets min + k x stride, up to max. */
struct offsets {
	bool known;
	int64_t min, max;
	uint64_t stride;
};

struct blame {
	struct object *object;
	struct layout *layout;
	struct field *field;
	struct offsets offsets; /* within the object */
	bool settled;		/* it holds for all the offsets, not only for the least */
};

/* `origin` and `instruction` may be NULL. */
struct blame blame_offsets(struct naming *naming, struct origin_map *origin,
			   const struct named_instruction *instruction, struct offsets offsets);
void offsets_merge(struct offsets *offsets, const struct offsets *more);
