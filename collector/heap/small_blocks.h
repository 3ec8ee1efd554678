/*
 * The part of a block table that holds nearly all of a heap: the blocks of level 0 that are aligned
 * as malloc aligns them. Each takes 16 bytes, and is found by its start without any search. The
 * contracts are those of block_table.h.
 */
#pragma once

#include "collector/heap/block.h"
#include "collector/heap/cell_tree.h"

enum {
	SMALL_ALIGNMENT = 16,
	SMALL_PREFETCH_LIMIT = 64,
};

static inline bool small_blocks_suit(uint64_t start, uint64_t size)
{
	return start % SMALL_ALIGNMENT == 0 && !block_level(size);
}

bool small_blocks_add(struct cell_tree *tree, const struct block *block, struct block *gone);
/* Leaves `gone` alone if there is no such block. */
bool small_blocks_remove(struct cell_tree *tree, uint64_t start, uint64_t born_by,
			 struct block *gone);
void small_blocks_mark_sampled(struct cell_tree *tree, uint64_t start);
bool small_blocks_search(const struct cell_tree *tree, const struct block_search *search);
/* Takes at most SMALL_PREFETCH_LIMIT starts. */
void small_blocks_prefetch(const struct cell_tree *tree, const uint64_t *starts, size_t count);
