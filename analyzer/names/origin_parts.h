/* Hands an origin's blocks, or some of its samples, to an object. */
#pragma once

#include "analyzer/names/origin.h"

/* Some of an origin's samples that are another object's than their span's. See schema/names.sql. */
struct part {
	struct part_key {
		int64_t origin_id, instruction_id, size; /* one of the last two is 0 */
	} key;
	struct object *object;
};

/* Gives an object the samples of one instruction, or those in blocks of one size. */
void origin_add_part(struct naming *naming, struct origin_map *origin, struct part_key key,
		     struct object *object);
/* Makes all the blocks of an allocation stack an object's, instead of the one's that had them. */
void origin_give_blocks(struct origin_map *origin, struct object *object);
MUST_CHECK struct error *origin_parts_store(struct naming *naming);
