#include "collector/heap/small_blocks.h"

#include <assert.h>
#include <stdalign.h>

#include "base/number.h"

enum {
	CELL_BYTES = 2048,
	PLACES = CELL_BYTES / SMALL_ALIGNMENT, /* at which a block of one cell can start */
	LARGEST_BYTES = 1 << BLOCK_CELL_BITS,
	SIZE_BITS = BLOCK_CELL_BITS + 1,
	FIRST_CAPACITY = 4,
};

struct small_entry {
	uint64_t born; /* of a vacant entry, the number of the next such */
	uint64_t size : SIZE_BITS;
	uint64_t sampled : 1;
	uint64_t site : 63 - SIZE_BITS; /* a pointer */
};

/* The blocks that start in one cell. Entries are numbered from 1, and 0 is none. */
struct small_leaf {
	struct cell_node node;
	uint16_t largest; /* of the blocks that it has had */
	uint8_t live, used, first_vacant;
	uint8_t numbers[PLACES];
	alignas(sizeof(struct small_entry)) struct small_entry entries[]; /* none spans two lines */
};

static size_t place_of(uint64_t start)
{
	return start % CELL_BYTES / SMALL_ALIGNMENT;
}

static size_t leaf_bytes(size_t capacity)
{
	return sizeof(struct small_leaf) + capacity * sizeof(struct small_entry);
}

static inline void unpack(const struct small_entry *entry, uint64_t start, struct block *block)
{
	block_set(block, start, entry->size, entry->born, (void *)(uintptr_t)entry->site);
	block->sampled = entry->sampled;
}

bool small_blocks_add(struct cell_tree *tree, const struct block *block, struct block *gone)
{
	uint64_t cell = block->start / CELL_BYTES;
	struct small_leaf *leaf = cell_tree_find(tree, cell);
	size_t bytes = leaf ? 0 : leaf_bytes(FIRST_CAPACITY);
	if (leaf && leaf->node.bytes == leaf_bytes(leaf->live))
		bytes = leaf_bytes(MIN(2 * (size_t)leaf->live, PLACES));
	if (!(leaf = cell_tree_edit(tree, cell, leaf, bytes)))
		return false;

	uint8_t *place = &leaf->numbers[place_of(block->start)], number = *place;
	if (number) {
		unpack(&leaf->entries[number - 1], block->start, gone);
	} else {
		number = leaf->first_vacant;
		if (number)
			leaf->first_vacant = (uint8_t)leaf->entries[number - 1].born;
		else
			number = ++leaf->used;
		leaf->live++;
		*place = number;
	}
	assert((uint64_t)(uintptr_t)block->site >> (63 - SIZE_BITS) == 0);
	leaf->entries[number - 1] =
		(struct small_entry){ block->born, block->size, false, (uintptr_t)block->site };
	leaf->largest = MAX(leaf->largest, (uint16_t)block->size);
	return true;
}

bool small_blocks_remove(struct cell_tree *tree, uint64_t start, uint64_t born_by,
			 struct block *gone)
{
	uint64_t cell = start / CELL_BYTES;
	struct small_leaf *leaf = cell_tree_find(tree, cell);
	uint8_t number = leaf ? leaf->numbers[place_of(start)] : 0;
	if (!number || leaf->entries[number - 1].born > born_by)
		return true;
	if (!(leaf = cell_tree_edit(tree, cell, leaf, 0)))
		return false;
	unpack(&leaf->entries[number - 1], start, gone);
	leaf->entries[number - 1].born = leaf->first_vacant;
	leaf->first_vacant = number;
	leaf->numbers[place_of(start)] = 0;
	if (!--leaf->live)
		cell_tree_remove(tree, cell);
	return true;
}

void small_blocks_mark_sampled(struct cell_tree *tree, uint64_t start)
{
	struct small_leaf *leaf = cell_tree_find(tree, start / CELL_BYTES);
	leaf->entries[leaf->numbers[place_of(start)] - 1].sampled = true;
}

static bool search_leaf(const void *context, uint64_t cell, const void *node)
{
	const struct block_search *search = context;
	const struct small_leaf *leaf = node;
	uint64_t earliest = search->start - MIN(search->start, leaf->largest);
	uint64_t start = MAX(cell * CELL_BYTES, align_down(earliest, SMALL_ALIGNMENT));
	uint64_t end = MIN((cell + 1) * CELL_BYTES, search->end);
	for (; start < end; start += SMALL_ALIGNMENT) {
		uint8_t number = leaf->numbers[place_of(start)];
		if (!number || start + leaf->entries[number - 1].size <= search->start)
			continue;
		struct block block;
		unpack(&leaf->entries[number - 1], start, &block);
		if (!search->visit(search->context, &block))
			return false;
	}
	return true;
}

bool small_blocks_search(const struct cell_tree *tree, const struct block_search *search)
{
	uint64_t earliest = search->start - MIN(search->start, LARGEST_BYTES);
	struct cell_search cells = { earliest / CELL_BYTES, (search->end - 1) / CELL_BYTES,
				     search->only_changed, search_leaf, search };
	return cell_tree_search(tree, &cells);
}

/* Each step is taken for all the blocks before the next, so that their cache misses overlap. */
void small_blocks_prefetch(const struct cell_tree *tree, const uint64_t *starts, size_t count)
{
	struct cell_node *const *slots[SMALL_PREFETCH_LIMIT];
	const struct small_leaf *leaves[SMALL_PREFETCH_LIMIT];
	assert(count <= SMALL_PREFETCH_LIMIT);
	for (size_t i = 0; i < count; i++) {
		slots[i] = cell_tree_slot(tree, starts[i] / CELL_BYTES);
		__builtin_prefetch(slots[i]);
	}
	for (size_t i = 0; i < count; i++) {
		leaves[i] = slots[i] ? (const void *)*slots[i] : NULL;
		if (leaves[i]) {
			__builtin_prefetch(leaves[i]);
			__builtin_prefetch(&leaves[i]->numbers[place_of(starts[i])]);
		}
	}
	for (size_t i = 0; i < count; i++)
		if (leaves[i])
			__builtin_prefetch(leaves[i]->entries +
					   leaves[i]->numbers[place_of(starts[i])] - 1);
}
