/*
 * Most blocks are freed before any sample asks about them. They wait here, one to a slot, and reach
 * their process's table only if their slot is needed, the heap is growing, or the table is about to
 * be read.
 */
#pragma once

#include "collector/heap/block_table.h"

enum {
	NURSERY_BITS = 13,
	NURSERY_SPACING_BITS = 5,
	NURSERY_STRETCH_BITS = 26, /* the distance between glibc's arenas */
	NURSERY_SLOTS = 1 << NURSERY_BITS,
};

/* All zeros is empty. */
struct nursery {
	struct memory *owner; /* of all its blocks; may be NULL when there are none */
	uint64_t turn;	      /* counts the changes of owner */
	size_t arrivals;      /* since the last sample */
	size_t evictions;     /* of one block by another, since it was emptied */
	size_t table_count;   /* the owner's small blocks, some evictions ago */
	size_t used_count;
	uint16_t used[NURSERY_SLOTS]; /* the slots that have held a block since it was emptied */
	bool is_used[NURSERY_SLOTS];
	struct block slots[NURSERY_SLOTS];
};

/* The slot in which a block with this start would be. */
static inline size_t nursery_index(uint64_t start)
{
	/* Nearby blocks of 32 bytes or more never compete, and each stretch starts elsewhere. */
	uint64_t shift =
		((start >> NURSERY_STRETCH_BITS) * 0x9e3779b97f4a7c15) >> (64 - NURSERY_BITS);
	return ((start >> NURSERY_SPACING_BITS) + shift) % NURSERY_SLOTS;
}

/* The block with this start, or NULL. */
static inline struct block *nursery_find(struct nursery *nursery, uint64_t start)
{
	size_t index = nursery_index(start);
	struct block *slot = &nursery->slots[index];
	/* The flags are likelier to be in the cache. */
	return nursery->is_used[index] && slot->start == start && slot->born ? slot : NULL;
}

/* For a slot that has been filled. */
static inline void nursery_note(struct nursery *nursery, size_t index)
{
	nursery->arrivals++;
	if (!nursery->is_used[index]) {
		nursery->is_used[index] = true;
		nursery->used[nursery->used_count++] = (uint16_t)index;
	}
}

/* A slot that holds a block, which the caller must take out; NULL when there are no more. */
static inline struct block *nursery_pop(struct nursery *nursery)
{
	while (nursery->used_count) {
		uint16_t index = nursery->used[--nursery->used_count];
		nursery->is_used[index] = false;
		if (nursery->slots[index].born)
			return &nursery->slots[index];
	}
	return NULL;
}
