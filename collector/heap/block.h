/* A heap block, mapping or named range, as the tables take and give it. Blocks end below 2^52. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

enum {
	BLOCK_LEVELS = 8,
	BLOCK_CELL_BITS = 10, /* on level 0 */
	BLOCK_LEVEL_BITS = 6,
};

struct block {
	uint64_t start;
	uint64_t born;		      /* 0: no block */
	struct allocation_site *site; /* NULL if unknown */
	uint64_t size : 63;
	uint64_t sampled : 1; /* it may have a region, in one of the processes that share it */
};

typedef VEC(struct block) block_list;

/* Asks for the blocks that overlap [start, end). */
struct block_search {
	uint64_t start, end;
	bool only_changed; /* may skip the blocks that the table inherited */
	/* False ends the search. */
	bool (*visit)(void *context, const struct block *block);
	void *context;
};

/* Blocks are sorted into levels by size. Those of a level are at most 2^block_level_bits long. */
static inline unsigned block_level(uint64_t size)
{
	if (size <= 1 << BLOCK_CELL_BITS)
		return 0;
	return (unsigned)(63 - __builtin_clzll(size - 1) - BLOCK_CELL_BITS) / BLOCK_LEVEL_BITS + 1;
}

static inline unsigned block_level_bits(unsigned level)
{
	return BLOCK_CELL_BITS + level * BLOCK_LEVEL_BITS;
}

static inline bool block_holds(const struct block *block, uint64_t address)
{
	return address - block->start < block->size;
}

/* In place: assigning a compound literal goes through the stack, and stalls on the bit fields. */
static inline void block_set(struct block *block, uint64_t start, uint64_t size, uint64_t born,
			     struct allocation_site *site)
{
	block->start = start;
	block->born = born;
	block->site = site;
	block->size = size;
	block->sampled = false;
}
