/* The blocks that ended last, for samples that arrive after their block is gone. */
#pragma once

#include "collector/heap/block_table.h"

enum {
	HISTORY_BITS = 15,
	HISTORY_LENGTH = 1 << HISTORY_BITS,
};

struct ended_block {
	struct block block;
	uint64_t died;
	uint64_t previous; /* the number of the one before it in its bucket */
	uint32_t process, region_id;
};

/* All zeros is empty. Blocks are numbered from 1 in the order of their ends. */
struct history {
	uint64_t count;
	uint64_t forgotten_until; /* a block that ended by then may be missing */
	uint64_t buckets[HISTORY_LENGTH];
	struct ended_block ring[HISTORY_LENGTH];
};

static inline uint64_t *history_bucket(struct history *history, uint32_t process, uint64_t cell)
{
	uint64_t key = cell ^ (uint64_t)process << 44;
	return &history->buckets[(key * 0x9e3779b97f4a7c15) >> (64 - HISTORY_BITS)];
}

static inline void history_forget(struct history *history, uint64_t died)
{
	if (died > history->forgotten_until)
		history->forgotten_until = died;
}

static inline void history_add(struct history *history, uint32_t process, const struct block *block,
			       uint64_t died, uint32_t region_id)
{
	uint64_t *bucket = history_bucket(history, process,
					  block_cell(block->start, block_level(block->size)));
	struct ended_block *entry = &history->ring[++history->count % HISTORY_LENGTH];
	history_forget(history, entry->died);
	*entry = (struct ended_block){ *block, died, *bucket, process, region_id };
	*bucket = history->count;
}

/* The youngest block that held the address at that time, or NULL. */
struct ended_block *history_find(struct history *history, uint32_t process, uint64_t address,
				 uint64_t time);
