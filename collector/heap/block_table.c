#include "collector/heap/block_table.h"

#include <assert.h>

#include "base/arch/cache_line.h"
#include "base/number.h"

enum {
	FIRST_SLOT_BITS = 4,
	FIRST_LEAF_CAPACITY = 2,
	LARGE_SLOT_BITS = 15,
	PREFETCHED_BYTES = 6 * CACHE_LINE_BYTES,
};

/* The blocks of one cell, by start. Ended ones stay: allocators soon return the same address. */
struct leaf {
	uint32_t users, count, capacity, live;
	uint64_t largest;
	struct block blocks[];
};

struct leaf_slot {
	uint64_t cell; /* 0: empty */
	struct leaf *leaf;
};

#define SLOTS_PER_LINE (CACHE_LINE_BYTES / sizeof(struct leaf_slot))

/* An open-addressed directory of leaves. Empty leaves are dropped when it is rebuilt. */
struct block_table {
	uint32_t users;
	unsigned slot_bits;
	size_t filled;
	size_t live[BLOCK_LEVELS];
	struct leaf_slot slots[];
};

static size_t slot_count(const struct block_table *table)
{
	return (size_t)1 << table->slot_bits;
}

/* The next slot with a leaf, after `slot` or from the first; NULL at the end. */
static const struct leaf_slot *next_slot(const struct block_table *table,
					 const struct leaf_slot *slot)
{
	if (!table)
		return NULL;
	for (slot = slot ? slot + 1 : table->slots; slot < table->slots + slot_count(table); slot++)
		if (slot->leaf)
			return slot;
	return NULL;
}

static inline size_t home_of(const struct block_table *table, uint64_t cell)
{
	/* Neighbouring cells share a cache line, as programs tend to allocate in sequence. */
	size_t neighbour = cell / BLOCK_LEVELS % SLOTS_PER_LINE;
	uint64_t hash = (cell - neighbour * BLOCK_LEVELS) * 0x9e3779b97f4a7c15;
	return (hash >> (64 - table->slot_bits)) ^ neighbour;
}

/* The cell's slot, or the empty one where it would go. */
static inline struct leaf_slot *find_slot(const struct block_table *table, uint64_t cell)
{
	size_t at = home_of(table, cell);
	while (table->slots[at].cell != cell && table->slots[at].cell)
		at = (at + 1) & (slot_count(table) - 1);
	return (struct leaf_slot *)&table->slots[at];
}

/* The index of the first block that starts at or after `start`. */
static inline uint32_t find_index(const struct leaf *leaf, uint64_t start)
{
	const struct block *first = leaf->blocks;
	uint32_t count = leaf->count;
	/* Without branches, which would be guessed wrong half the time. */
	for (; count > 1; count -= count / 2)
		first += (count / 2) & -(uint32_t)(first[count / 2 - 1].start < start);
	return (uint32_t)(first - leaf->blocks) + (count && first->start < start);
}

static void release_leaf(struct leaf *leaf)
{
	if (leaf && --leaf->users == 0)
		free(leaf);
}

struct block_table *block_table_share(struct block_table *table)
{
	if (table)
		table->users++;
	return table;
}

void block_table_release(struct block_table *table)
{
	if (!table || --table->users)
		return;
	for (const struct leaf_slot *slot = NULL; (slot = next_slot(table, slot));)
		release_leaf(slot->leaf);
	free(table);
}

/* Replaces the table by one of its own, with room to grow. */
static bool rebuild(struct block_table **pointer)
{
	struct block_table *old = *pointer;
	size_t leaves = 0;
	for (const struct leaf_slot *slot = NULL; (slot = next_slot(old, slot));)
		leaves += slot->leaf->live > 0;
	unsigned bits = FIRST_SLOT_BITS;
	while (((size_t)1 << bits) < 3 * leaves)
		bits++;
	struct block_table *table = calloc(1, sizeof(*table) + (sizeof(struct leaf_slot) << bits));
	if (!table)
		return false;
	*table = (struct block_table){ 1, bits, leaves };
	if (old)
		memcpy(table->live, old->live, sizeof(table->live));
	for (const struct leaf_slot *slot = NULL; (slot = next_slot(old, slot));)
		if (slot->leaf->live) {
			*find_slot(table, slot->cell) = *slot;
			slot->leaf->users++;
		}
	block_table_release(old);
	*pointer = table;
	return true;
}

/* Replaces the slot's leaf by one of its own, with only the live blocks and room for more. */
static bool renew_leaf(struct leaf_slot *slot)
{
	struct leaf *old = slot->leaf;
	uint32_t capacity = FIRST_LEAF_CAPACITY + (old ? old->live + old->live / 2 : 0);
	struct leaf *leaf = malloc(sizeof(*leaf) + capacity * sizeof(struct block));
	if (!leaf)
		return false;
	*leaf = (struct leaf){ .users = 1, .capacity = capacity };
	for (uint32_t i = 0; old && i < old->count; i++)
		if (old->blocks[i].born) {
			leaf->blocks[leaf->count++] = old->blocks[i];
			leaf->largest = MAX(leaf->largest, (uint64_t)old->blocks[i].size);
		}
	leaf->live = leaf->count;
	release_leaf(old);
	slot->leaf = leaf;
	return true;
}

/* The place for a block with this start: its own, that of an ended neighbour, or a new one. */
static inline struct block *make_place(struct leaf_slot *slot, uint64_t start)
{
	struct leaf *leaf = slot->leaf;
	uint32_t index = find_index(leaf, start);
	struct block *place = &leaf->blocks[index];
	if (index < leaf->count && (place->start == start || !place->born))
		return place;
	if (index && !place[-1].born)
		return place - 1;
	if (leaf->count == leaf->capacity) {
		if (!renew_leaf(slot))
			return NULL;
		leaf = slot->leaf;
		index = find_index(leaf, start);
		place = &leaf->blocks[index];
	}
	if (index < leaf->count)
		memmove(place + 1, place, (leaf->count - index) * sizeof(*place));
	leaf->count++;
	place->born = 0;
	return place;
}

bool block_table_add(struct block_table **pointer, uint64_t start, uint64_t size, uint64_t born,
		     struct allocation_site *site, struct block *gone)
{
	struct block_table *table = *pointer;
	if (!table || table->users > 1 || 2 * table->filled >= slot_count(table)) {
		if (!rebuild(pointer))
			return false;
		table = *pointer;
	}
	assert(born); /* 0 would mark the place as free */
	unsigned level = block_level(size);
	uint64_t cell = block_cell(start, level);
	struct leaf_slot *slot = find_slot(table, cell);
	if ((!slot->leaf || slot->leaf->users > 1) && !renew_leaf(slot))
		return false;
	table->filled += !slot->cell;
	slot->cell = cell;

	struct block *place = make_place(slot, start);
	if (!place)
		return false;
	if (place->born) {
		*gone = *place;
	} else {
		gone->born = 0;
		slot->leaf->live++;
		table->live[level]++;
	}
	block_set(place, start, size, born, site);
	slot->leaf->largest = MAX(slot->leaf->largest, size);
	return true;
}

static inline struct block *find_start(const struct leaf_slot *slot, uint64_t start)
{
	struct leaf *leaf = slot->leaf;
	if (!leaf)
		return NULL;
	struct block *block = &leaf->blocks[find_index(leaf, start)];
	return block < leaf->blocks + leaf->count && block->start == start && block->born ? block
											  : NULL;
}

static inline bool remove_from_level(struct block_table **pointer, unsigned level, uint64_t start,
				     uint64_t born_by, struct block *gone)
{
	uint64_t cell = block_cell(start, level);
	struct leaf_slot *slot = find_slot(*pointer, cell);
	struct block *block = find_start(slot, start);
	if (!block || block->born > born_by)
		return true;
	if ((*pointer)->users > 1 || slot->leaf->users > 1) {
		if ((*pointer)->users > 1 && !rebuild(pointer))
			return false;
		slot = find_slot(*pointer, cell);
		if (!renew_leaf(slot))
			return false;
		block = &slot->leaf->blocks[find_index(slot->leaf, start)];
	}
	assert((*pointer)->users == 1 && slot->leaf->users == 1); /* no other process sees this */
	*gone = *block;
	block->born = 0;
	slot->leaf->live--;
	(*pointer)->live[level]--;
	return true;
}

bool block_table_remove(struct block_table **table, uint64_t start, uint64_t born_by,
			struct block *gone)
{
	gone->born = 0;
	for (unsigned level = 0; *table && level < BLOCK_LEVELS && !gone->born; level++)
		if ((*table)->live[level] && !remove_from_level(table, level, start, born_by, gone))
			return false;
	return true;
}

bool block_table_remove_block(struct block_table **table, const struct block *block)
{
	struct block gone;
	return remove_from_level(table, block_level(block->size), block->start, block->born, &gone);
}

bool block_table_is_large(const struct block_table *table)
{
	return table && table->slot_bits >= LARGE_SLOT_BITS;
}

void block_table_prefetch(const struct block_table *table, uint64_t next, uint64_t after_next)
{
	__builtin_prefetch(&table->slots[home_of(table, block_cell(after_next, 0))]);
	uintptr_t leaf = (uintptr_t)find_slot(table, block_cell(next, 0))->leaf;
	for (uintptr_t at = 0; leaf && at < PREFETCHED_BYTES; at += CACHE_LINE_BYTES)
		__builtin_prefetch((const void *)(leaf + at));
}

static struct block *find_in_leaf(struct leaf *leaf, uint64_t address, uint64_t born_by,
				  struct block *best)
{
	for (uint32_t index = leaf ? find_index(leaf, address + 1) : 0; index--;) {
		struct block *block = &leaf->blocks[index];
		if (address - block->start >= leaf->largest)
			break;
		if (block->born && block_holds(block, address) && block->born <= born_by &&
		    (!best || block->born > best->born))
			best = block;
	}
	return best;
}

struct block *block_table_find(const struct block_table *table, uint64_t address, uint64_t born_by)
{
	struct block *best = NULL;
	for (unsigned level = 0; table && level < BLOCK_LEVELS; level++) {
		if (!table->live[level])
			continue;
		uint64_t cell = block_cell(address, level);
		best = find_in_leaf(find_slot(table, cell)->leaf, address, born_by, best);
		best = find_in_leaf(find_slot(table, cell - BLOCK_LEVELS)->leaf, address, born_by,
				    best);
	}
	return best;
}

static bool list_leaf(const struct leaf *leaf, uint64_t start, uint64_t end, block_list *list)
{
	for (uint32_t i = 0; leaf && i < leaf->count; i++) {
		const struct block *block = &leaf->blocks[i];
		if (block->born && block->start < end && block->start + block->size > start &&
		    !vec_push(list, *block))
			return false;
	}
	return true;
}

static bool list_level(const struct block_table *table, unsigned level, uint64_t start,
		       uint64_t end, block_list *list)
{
	uint64_t first = block_cell(start, level) - BLOCK_LEVELS, last = block_cell(end, level);
	if ((last - first) / BLOCK_LEVELS < slot_count(table)) {
		for (uint64_t cell = first; cell <= last; cell += BLOCK_LEVELS)
			if (!list_leaf(find_slot(table, cell)->leaf, start, end, list))
				return false;
		return true;
	}
	for (const struct leaf_slot *slot = NULL; (slot = next_slot(table, slot));)
		if (slot->cell % BLOCK_LEVELS == level && !list_leaf(slot->leaf, start, end, list))
			return false;
	return true;
}

bool block_table_list_from(const struct block_table *table, unsigned level, uint64_t start,
			   uint64_t end, block_list *list)
{
	for (; table && start < end && level < BLOCK_LEVELS; level++)
		if (table->live[level] && !list_level(table, level, start, end, list))
			return false;
	return true;
}

bool block_table_list(const struct block_table *table, uint64_t start, uint64_t end,
		      block_list *list)
{
	return block_table_list_from(table, 0, start, end, list);
}

bool block_table_list_large(const struct block_table *table, uint64_t start, uint64_t end,
			    block_list *list)
{
	return block_table_list_from(table, 1, start, end, list);
}

void block_table_visit(const struct block_table *table,
		       void (*visit)(void *context, const struct block *block), void *context)
{
	for (const struct leaf_slot *slot = NULL; (slot = next_slot(table, slot));)
		for (uint32_t i = 0; i < slot->leaf->count; i++)
			if (slot->leaf->blocks[i].born)
				visit(context, &slot->leaf->blocks[i]);
}
