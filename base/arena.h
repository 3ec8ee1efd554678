/*
 * Memory that is freed all at once. An allocation that fails returns NULL and sets `failed`, which
 * stays set: code that treats NULL as "unknown" carries on, and the arena's owner checks once.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "base/map.h"

struct arena {
	struct objalloc *blocks;
	struct map texts; /* see ARENA_OF_UNIQUE_TEXTS */
	bool failed;
};

/* For one that lasts while the same texts are made again and again. It keeps each of them once. */
#define ARENA_OF_UNIQUE_TEXTS ((struct arena){ .texts = MAP_OF_STRINGS(const char *) })

/* Zeroed. */
void *arena_allocate(struct arena *arena, size_t count, size_t item_size);
#define ARENA_NEW(arena, type) ((type *)arena_allocate(arena, 1, sizeof(type)))
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t item_size);
/* NULL stays NULL. */
const char *arena_text(struct arena *arena, const char *text);
PRINTF_LIKE(2, 3) const char *arena_format(struct arena *arena, const char *format, ...);
void arena_clear(struct arena *arena);

/* Notes the outcome of an allocation made elsewhere, and returns it. */
static inline bool arena_check(struct arena *arena, bool succeeded)
{
	arena->failed |= !succeeded;
	return succeeded;
}
