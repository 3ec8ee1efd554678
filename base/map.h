/*
 * A hash map that owns its entries. An entry is a struct whose first member is its key; it never
 * moves. Keys are compared as bytes, so they must have no padding.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
	MAP_MOST_PREFETCHED = 64
};

struct map {
	size_t key_size; /* 0: the key is a string, and the entry starts with the map's own copy */
	size_t entry_size;
	struct map_table *table; /* NULL until the first insertion */
};

#define MAP_OF(type, key) ((struct map){ sizeof(((type *)0)->key), sizeof(type), NULL })
#define MAP_OF_STRINGS(type) ((struct map){ 0, sizeof(type), NULL })

/* `key` points at the key's bytes, or is the string itself. */
void *map_find(const struct map *map, const void *key);
/* Finds the entry, or adds a zeroed one. NULL when memory ran out. `added` may be NULL. */
void *map_insert(struct map *map, const void *key, bool *added);
/*
 * Brings the entries of an array of keys into the cache. Their misses overlap, whereas those of one
 * search after another would not. Not for strings.
 */
void map_prefetch(const struct map *map, const void *keys, size_t count);
/* Frees the entry. Allowed inside MAP_FOREACH, unlike insertion. */
void map_remove(struct map *map, void *entry);
size_t map_count(const struct map *map);
/* Frees the entries, but not what they own. The map can be used again. */
void map_clear(struct map *map);

void *map_next(const struct map *map, size_t *position);

/* In no particular order. */
#define MAP_FOREACH(type, entry, map)                                                              \
	for (size_t entry##_at = 0, entry##_once = 1; entry##_once; entry##_once = 0)              \
		for (__typeof__(type) *(entry); ((entry) = map_next(map, &entry##_at));)
