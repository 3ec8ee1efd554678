#include "collector/heap/sorted_blocks.h"

#include <string.h>

#include "base/number.h"

enum {
	FIRST_CAPACITY = 2
};

struct sorted_leaf {
	struct cell_node node;
	uint64_t largest; /* of the blocks that it has had */
	size_t count;
	struct block blocks[];
};

static size_t leaf_bytes(size_t capacity)
{
	return sizeof(struct sorted_leaf) + capacity * sizeof(struct block);
}

/* The index of the first block that starts at or after `start`. */
static inline size_t find_index(const struct sorted_leaf *leaf, uint64_t start)
{
	const struct block *first = leaf->blocks;
	size_t count = leaf->count;
	/* Without branches, which would be guessed wrong half the time. */
	for (; count > 1; count -= count / 2)
		first += (count / 2) & -(size_t)(first[count / 2 - 1].start < start);
	return (size_t)(first - leaf->blocks) + (count && first->start < start);
}

bool sorted_blocks_add(struct cell_tree *tree, unsigned level, const struct block *block,
		       struct block *gone)
{
	uint64_t cell = block->start >> block_level_bits(level);
	struct sorted_leaf *leaf = cell_tree_find(tree, cell);
	size_t count = leaf ? leaf->count : 0;
	bool is_full = !leaf || leaf->node.bytes == leaf_bytes(count);
	size_t bytes = is_full ? leaf_bytes(FIRST_CAPACITY + count + count / 2) : 0;
	if (!(leaf = cell_tree_edit(tree, cell, leaf, bytes)))
		return false;
	size_t index = find_index(leaf, block->start);
	struct block *place = &leaf->blocks[index];
	if (index < count && place->start == block->start) {
		*gone = *place;
	} else {
		memmove(place + 1, place, (count - index) * sizeof(*place));
		leaf->count++;
	}
	block_set(place, block->start, block->size, block->born, block->site);
	leaf->largest = MAX(leaf->largest, (uint64_t)block->size);
	return true;
}

bool sorted_blocks_remove(struct cell_tree *tree, unsigned level, uint64_t start, uint64_t born_by,
			  struct block *gone)
{
	uint64_t cell = start >> block_level_bits(level);
	struct sorted_leaf *leaf = cell_tree_find(tree, cell);
	if (!leaf)
		return true;
	size_t index = find_index(leaf, start);
	if (index == leaf->count || leaf->blocks[index].start != start ||
	    leaf->blocks[index].born > born_by)
		return true;
	if (!(leaf = cell_tree_edit(tree, cell, leaf, 0)))
		return false;
	struct block *place = &leaf->blocks[index];
	*gone = *place;
	memmove(place, place + 1, (--leaf->count - index) * sizeof(*place));
	if (!leaf->count)
		cell_tree_remove(tree, cell);
	return true;
}

void sorted_blocks_mark_sampled(struct cell_tree *tree, unsigned level, uint64_t start)
{
	struct sorted_leaf *leaf = cell_tree_find(tree, start >> block_level_bits(level));
	leaf->blocks[find_index(leaf, start)].sampled = true;
}

static bool search_leaf(const void *context, uint64_t cell, const void *node)
{
	(void)cell;
	const struct block_search *search = context;
	const struct sorted_leaf *leaf = node;
	uint64_t earliest = search->start - MIN(search->start, leaf->largest);
	for (const struct block *block = leaf->blocks + find_index(leaf, earliest);
	     block < leaf->blocks + leaf->count && block->start < search->end; block++)
		if (block->start + block->size > search->start &&
		    !search->visit(search->context, block))
			return false;
	return true;
}

bool sorted_blocks_search(const struct cell_tree *tree, unsigned level,
			  const struct block_search *search)
{
	unsigned bits = block_level_bits(level);
	struct cell_search cells = { MAX(search->start >> bits, 1) - 1, (search->end - 1) >> bits,
				     search->only_changed, search_leaf, search };
	return cell_tree_search(tree, &cells);
}
