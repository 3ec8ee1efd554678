/*
 * A set of blocks that may overlap, found by their start or by any address in them. Adding and
 * removing take constant time. A copy for a forked child is free, and the two sides then share all
 * but the few KiB around what either changes.
 */
#pragma once

#include "collector/heap/small_blocks.h"

struct block_table {
	bool was_used;	    /* it has had a block, or was copied from one that had */
	size_t small_count; /* of the blocks in `small` */
	struct cell_tree small, levels[BLOCK_LEVELS];
};

/* The pool must outlive the table and its copies. */
struct block_table block_table_empty(struct node_pool *pool);
struct block_table block_table_share(struct block_table *table);
void block_table_clear(struct block_table *table);

/*
 * These are false when memory ran out. `*gone` is the block that they replaced or removed, whose
 * `born` is 0 if there was none. A block is replaced by one of the same start and level.
 */
bool block_table_add(struct block_table *table, const struct block *block, struct block *gone);
bool block_table_remove(struct block_table *table, uint64_t start, uint64_t born_by,
			struct block *gone);
/* Removes exactly this one. */
bool block_table_remove_block(struct block_table *table, const struct block *block);
/* For a block in the table. The copies that still share it see the mark too. */
void block_table_mark_sampled(struct block_table *table, const struct block *block);

/* The youngest block that holds the address and was born by then. Its `born` is 0 if none does. */
struct block block_table_find(const struct block_table *table, uint64_t address, uint64_t born_by);
/*
 * Appends the blocks of `level` and above that overlap [start, end), in no order. False when memory
 * ran out.
 */
bool block_table_list(const struct block_table *table, unsigned level, uint64_t start, uint64_t end,
		      block_list *list);
/* Visits those of `level` and above. False if the visitor ended it. */
bool block_table_search(const struct block_table *table, unsigned level,
			const struct block_search *search);
