/*
 * What each fix does to a heap block. Wherever it can, it does what the change to the source would:
 * the real allocator gives the block, and the kernel is then told about its pages. Only blocks that
 * are too small for that come from the pool.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct block_wish {
	size_t size;
	size_t alignment; /* a power of two, or 0 */
	bool is_zeroed;
};

/* NULL if memory ran out, or for a small block in a run that only looks. */
void *block_fix_allocate(const struct block_wish *wish);

/* The rest take any block. These two are realloc: to a fixed block, and to any other. */
void *block_fix_resize(void *old, size_t size);
void *block_fix_resize_away(void *old, size_t size);
void block_fix_free(void *block);
size_t block_fix_capacity(void *block);
