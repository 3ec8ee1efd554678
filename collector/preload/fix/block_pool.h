/*
 * Holds the target's small blocks, so that they share their pages with nothing else. They are
 * spaced as glibc's malloc spaces them, and freed ones are reused but never returned.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
	POOL_BLOCK_LIMIT = 8 << 20 /* for a block's size, and for its alignment */
};

/* False if there is no memory for its tables. */
bool pool_start(void);
/* `alignment` is a power of two, or 0. NULL if memory ran out. A block not reused is zero. */
void *pool_allocate(size_t size, size_t alignment, bool *is_reused);
/* Whole pages of zeros, which the program will unmap itself. NULL if memory ran out. */
void *pool_map(size_t size);
/* Takes any pointer. */
bool pool_holds(const void *block);
size_t pool_capacity(const void *block);
void pool_free(void *block);

/* Around a fork. */
void pool_lock_all(void);
void pool_unlock_all(void);
