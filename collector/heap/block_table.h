/*
 * A set of blocks that may overlap, found by their start or by any address in them. Adding and
 * removing take constant time. A copy for a forked child is free until one side changes it, and
 * then shares what stays the same.
 *
 * A block belongs to the first level whose cells are at least its size, and to the cell that holds
 * its start, so an address can only be covered from its own cell or the one before, on each level.
 * NULL is an empty table. Blocks end below 2^52.
 */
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
	uint64_t born; /* 0: no block, or a place in the table that waits for reuse */
	struct allocation_site *site; /* NULL if unknown */
	uint64_t size : 63;
	uint64_t sampled : 1; /* it may have a region, in one of the processes that share it */
};

typedef VEC(struct block) block_list;

static inline unsigned block_level(uint64_t size)
{
	if (size <= 1 << BLOCK_CELL_BITS)
		return 0;
	return (unsigned)(63 - __builtin_clzll(size - 1) - BLOCK_CELL_BITS) / BLOCK_LEVEL_BITS + 1;
}

/* Never 0. The cell before it on the same level is BLOCK_LEVELS less. */
static inline uint64_t block_cell(uint64_t address, unsigned level)
{
	return ((address >> (BLOCK_CELL_BITS + level * BLOCK_LEVEL_BITS)) + 2) * BLOCK_LEVELS +
	       level;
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

struct block_table;

struct block_table *block_table_share(struct block_table *table);
void block_table_release(struct block_table *table);

/*
 * These are false when memory ran out. `*gone` is the block that they replaced or removed, whose
 * `born` is 0 if there was none. A block is replaced by one of the same start and level.
 */
bool block_table_add(struct block_table **table, uint64_t start, uint64_t size, uint64_t born,
		     struct allocation_site *site, struct block *gone);
bool block_table_remove(struct block_table **table, uint64_t start, uint64_t born_by,
			struct block *gone);
/* Removes exactly this one. */
bool block_table_remove_block(struct block_table **table, const struct block *block);

/* The youngest block that holds the address and was born by then. Valid until the next change. */
struct block *block_table_find(const struct block_table *table, uint64_t address, uint64_t born_by);
/* Appends the blocks that overlap [start, end), in no order. False when memory ran out. */
bool block_table_list(const struct block_table *table, uint64_t start, uint64_t end,
		      block_list *list);
/* The same without level 0, which would take a look for each KiB. */
bool block_table_list_large(const struct block_table *table, uint64_t start, uint64_t end,
			    block_list *list);
/* The same from any level up. */
bool block_table_list_from(const struct block_table *table, unsigned level, uint64_t start,
			   uint64_t end, block_list *list);
void block_table_visit(const struct block_table *table,
		       void (*visit)(void *context, const struct block *block), void *context);

/* Whether it has outgrown the CPU's nearer caches. */
bool block_table_is_large(const struct block_table *table);
/* Starts to fetch what adding or removing small blocks at these addresses, in turn, will need. */
void block_table_prefetch(const struct block_table *table, uint64_t next, uint64_t after_next);
