/*
 * One level of a block table, for blocks of any start. A cell is as long as the level's largest
 * block, and lists those that start in it in order. The contracts are those of block_table.h.
 */
#pragma once

#include "collector/heap/block.h"
#include "collector/heap/cell_tree.h"

bool sorted_blocks_add(struct cell_tree *tree, unsigned level, const struct block *block,
		       struct block *gone);
/* Leaves `gone` alone if there is no such block. */
bool sorted_blocks_remove(struct cell_tree *tree, unsigned level, uint64_t start, uint64_t born_by,
			  struct block *gone);
void sorted_blocks_mark_sampled(struct cell_tree *tree, unsigned level, uint64_t start);
bool sorted_blocks_search(const struct cell_tree *tree, unsigned level,
			  const struct block_search *search);
