/* The object, type and field of a sample, or of a rollup's samples. */
#pragma once

#include "analyzer/names/named_instruction.h"
#include "analyzer/names/origin.h"

/* Offsets min + k x stride, up to max. */
struct offsets {
	bool known;
	int64_t min, max;
	uint64_t stride;
	int64_t block_size; /* for a single sample, the size of its region; else 0 */
};

struct blame {
	struct object *object;
	struct layout *layout;
	struct field *field;
	struct offsets offsets; /* within the object */
	bool is_local;		/* a variable on a stack, whose offset the instruction tells */
	bool settled;		/* it holds for all the offsets, not only for the least */
};

/* `origin` and `known`, the instruction, may be NULL. */
struct blame blame_offsets(struct naming *naming, struct origin_map *origin,
			   struct named_instruction *known, struct offsets offsets);
/* How much of the stretch from the least to the greatest lies in lo <= x < hi, from 0 to 1. */
double offsets_part_in(const struct offsets *offsets, int64_t lo, int64_t hi);
void offsets_merge(struct offsets *offsets, const struct offsets *more);
