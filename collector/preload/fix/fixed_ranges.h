/*
 * The large blocks and mappings that have been fixed, so that their end is recognised, and those
 * that keep-freed holds on to. They never overlap. Each call takes the lock, unless it says not.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum range_kind {
	RANGE_BLOCK, /* the real allocator's */
	RANGE_MAPPING,
	RANGE_OTHER, /* it lasts as long as the process */
};

struct fixed_range {
	uintptr_t start;
	size_t size;
	enum range_kind kind;
	bool is_kept; /* the program has freed it */
	bool is_inherited;
};

/* False if there is no memory for the table. */
bool ranges_start(void);
/* It replaces any that it overlaps. False if the table is full. */
bool ranges_add(struct fixed_range range);
/* The first that ends after the address. */
bool ranges_find(uintptr_t address, struct fixed_range *range);
/* Quick, without the lock, and false for most addresses at which none does. */
bool ranges_may_start_at(uintptr_t start);
/* For one that the program is about to release. */
bool ranges_take(uintptr_t start, enum range_kind kind, struct fixed_range *range);
/*
 * The kept one that suits `size` best, or else one that is a little too small. None is far off in
 * size, which bounds what is kept and what a block can waste.
 */
bool ranges_take_kept(enum range_kind kind, size_t size, struct fixed_range *range);
/* For memory that is about to be unmapped or replaced, wholly or in part. */
void ranges_forget(uintptr_t start, size_t size);
/* At the end of the process. */
void ranges_check_all(void);

/* Around a fork. The last is for the child, while it has the lock. */
void ranges_lock(void);
void ranges_unlock(void);
void ranges_inherit(void);
