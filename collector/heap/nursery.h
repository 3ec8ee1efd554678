/*
 * Most blocks are freed before any sample asks about them. They wait here, one to a slot, and reach
 * their process's table only if their slot is needed or the table is about to be read.
 */
#pragma once

#include "collector/heap/block_table.h"

enum {
	NURSERY_BITS = 13,
	NURSERY_SPACING_BITS = 5,
	NURSERY_STRETCH_BITS = 22,
	NURSERY_SLOTS = 1 << NURSERY_BITS,
};

/* All zeros is empty. */
struct nursery {
	struct memory *owner; /* of all its blocks; may be NULL when there are none */
	uint64_t turn;	      /* counts the changes of owner */
	uint64_t arrivals;
	uint64_t arrivals_at_sample,
		arrivals_at_look; /* the last sample, and look at `evictions` */
	size_t evictions;	  /* of one block by another, since it was emptied */
	size_t used_count;
	uint16_t used[NURSERY_SLOTS]; /* the slots that have held a block since it was emptied */
	bool is_used[NURSERY_SLOTS];
	struct block slots[NURSERY_SLOTS];
};

/* Where a block with this start would be. */
static inline struct block *nursery_slot(struct nursery *nursery, uint64_t start)
{
	/* Nearby blocks of 32 bytes or more never compete, and each stretch starts somewhere else.
	 */
	uint64_t shift =
		((start >> NURSERY_STRETCH_BITS) * 0x9e3779b97f4a7c15) >> (64 - NURSERY_BITS);
	return &nursery->slots[((start >> NURSERY_SPACING_BITS) + shift) % NURSERY_SLOTS];
}

/* The block with this start, or NULL. */
static inline struct block *nursery_find(struct nursery *nursery, uint64_t start)
{
	struct block *slot = nursery_slot(nursery, start);
	/* The flags are likelier to be in the cache. */
	return nursery->is_used[slot - nursery->slots] && slot->start == start && slot->born ? slot
											     : NULL;
}

/* For a slot that has been filled. */
static inline void nursery_note(struct nursery *nursery, const struct block *slot)
{
	uint16_t index = (uint16_t)(slot - nursery->slots);
	nursery->arrivals++;
	if (!nursery->is_used[index]) {
		nursery->is_used[index] = true;
		nursery->used[nursery->used_count++] = index;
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
