/*
 * Writes the names through which SQL sees each sample. A use (one instruction in one origin) mostly
 * hits one object and field throughout, and then gets one row of use_names. The samples of any
 * other use get a row of row_names each.
 */
#pragma once

#include "analyzer/names/blame.h"

/* An id is 0 if the samples have none. */
struct use_key {
	int64_t origin_id, instruction_id;
};

struct use_name {
	struct use_key key;
	struct blame blame; /* of its first rollup */
	int64_t base;
	bool is_mixed; /* its samples need names of their own */
};

/* `uses` is a map of struct use_name. The rollup's offsets start at `min_offset`. */
MUST_CHECK struct error *sample_names_add_rollup(struct map *uses, struct use_key key,
						 const struct blame *blame, int64_t min_offset);
MUST_CHECK struct error *sample_names_store_uses(struct db *db, const struct map *uses);
MUST_CHECK struct error *sample_names_store_row(struct db *db, int64_t sample_id,
						const struct blame *blame);
