#include "collector/heap/block_table.h"

#include <assert.h>

#include "collector/heap/sorted_blocks.h"

struct block_table block_table_empty(struct node_pool *pool)
{
	struct block_table table = { .small.pool = pool };
	for (unsigned level = 0; level < BLOCK_LEVELS; level++)
		table.levels[level].pool = pool;
	return table;
}

struct block_table block_table_share(struct block_table *table)
{
	struct block_table copy = { table->was_used, table->small_count,
				    cell_tree_share(&table->small) };
	for (unsigned level = 0; level < BLOCK_LEVELS; level++)
		copy.levels[level] = cell_tree_share(&table->levels[level]);
	return copy;
}

void block_table_clear(struct block_table *table)
{
	cell_tree_clear(&table->small);
	for (unsigned level = 0; level < BLOCK_LEVELS; level++)
		cell_tree_clear(&table->levels[level]);
	*table = block_table_empty(table->small.pool);
}

bool block_table_add(struct block_table *table, const struct block *block, struct block *gone)
{
	assert(block->born);
	gone->born = 0;
	table->was_used = true;
	if (!small_blocks_suit(block->start, block->size)) {
		unsigned level = block_level(block->size);
		return sorted_blocks_add(&table->levels[level], level, block, gone);
	}
	if (!small_blocks_add(&table->small, block, gone))
		return false;
	table->small_count += !gone->born;
	return true;
}

static bool remove_from_level(struct block_table *table, unsigned level, uint64_t start,
			      uint64_t born_by, struct block *gone)
{
	if (level || !small_blocks_suit(start, 0))
		return !table->levels[level].root ||
		       sorted_blocks_remove(&table->levels[level], level, start, born_by, gone);
	if (!small_blocks_remove(&table->small, start, born_by, gone))
		return false;
	table->small_count -= gone->born != 0;
	return true;
}

bool block_table_remove(struct block_table *table, uint64_t start, uint64_t born_by,
			struct block *gone)
{
	gone->born = 0;
	for (unsigned level = 0; level < BLOCK_LEVELS && !gone->born; level++)
		if (!remove_from_level(table, level, start, born_by, gone))
			return false;
	return true;
}

bool block_table_remove_block(struct block_table *table, const struct block *block)
{
	struct block gone = { 0 };
	return remove_from_level(table, block_level(block->size), block->start, block->born, &gone);
}

void block_table_mark_sampled(struct block_table *table, const struct block *block)
{
	unsigned level = block_level(block->size);
	if (small_blocks_suit(block->start, block->size))
		small_blocks_mark_sampled(&table->small, block->start);
	else
		sorted_blocks_mark_sampled(&table->levels[level], level, block->start);
}

bool block_table_search(const struct block_table *table, unsigned level,
			const struct block_search *search)
{
	if (!table->was_used || search->start >= search->end)
		return true;
	if (!level && !small_blocks_search(&table->small, search))
		return false;
	for (; level < BLOCK_LEVELS; level++)
		if (table->levels[level].root &&
		    !sorted_blocks_search(&table->levels[level], level, search))
			return false;
	return true;
}

struct youngest_block {
	uint64_t born_by;
	struct block block;
};

static bool keep_youngest(void *context, const struct block *block)
{
	struct youngest_block *youngest = context;
	if (block->born <= youngest->born_by && block->born > youngest->block.born)
		youngest->block = *block;
	return true;
}

struct block block_table_find(const struct block_table *table, uint64_t address, uint64_t born_by)
{
	struct youngest_block youngest = { born_by };
	block_table_search(
		table, 0,
		&(struct block_search){ address, address + 1, false, keep_youngest, &youngest });
	return youngest.block;
}

static bool append(void *context, const struct block *block)
{
	block_list *list = context;
	return vec_push(list, *block);
}

bool block_table_list(const struct block_table *table, unsigned level, uint64_t start, uint64_t end,
		      block_list *list)
{
	return block_table_search(table, level,
				  &(struct block_search){ start, end, false, append, list });
}
