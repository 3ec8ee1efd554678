#include "base/map.h"

#include <libiberty/hashtab.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Stands before each entry, since hashtab's callbacks get no context. Also serves as a probe. */
struct map_node {
	alignas(max_align_t) const void *key;
	uint32_t key_size;
	hashval_t hash;
};

static hashval_t hash_bytes(const uint8_t *bytes, size_t size)
{
	const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
	uint64_t hash = size, word;
	for (; size >= sizeof(word); bytes += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = (hash ^ word) * golden_ratio;
		hash ^= hash >> 32;
	}
	for (word = 0; size; size--)
		word = word << 8 | *bytes++;
	return (hashval_t)(((hash ^ word) * golden_ratio) >> 32);
}

static hashval_t node_hash(const void *node)
{
	return ((const struct map_node *)node)->hash;
}

static int node_equal(const void *left, const void *right)
{
	const struct map_node *a = left, *b = right;
	return a->hash == b->hash && a->key_size == b->key_size &&
	       memcmp(a->key, b->key, a->key_size) == 0;
}

static struct map_node probe_for(const struct map *map, const void *key)
{
	size_t size = map->key_size ? map->key_size : strlen(key) + 1;
	return (struct map_node){ key, (uint32_t)size, hash_bytes(key, size) };
}

static void *find(const struct map *map, const struct map_node *probe)
{
	struct map_node *node =
		map->table ? htab_find_with_hash(map->table, probe, probe->hash) : NULL;
	return node ? node + 1 : NULL;
}

void *map_find(const struct map *map, const void *key)
{
	struct map_node probe = probe_for(map, key);
	return find(map, &probe);
}

static struct map_node *node_create(const struct map *map, const struct map_node *probe)
{
	size_t extra = map->key_size ? 0 : probe->key_size;
	struct map_node *node = calloc(1, sizeof(*node) + map->entry_size + extra);
	if (!node)
		return NULL;
	char *entry = (char *)(node + 1);
	char *key = map->key_size ? entry : entry + map->entry_size;
	memcpy(key, probe->key, probe->key_size);
	if (!map->key_size)
		memcpy(entry, &key, sizeof(key));
	*node = (struct map_node){ key, probe->key_size, probe->hash };
	return node;
}

void *map_insert(struct map *map, const void *key, bool *added)
{
	struct map_node probe = probe_for(map, key);
	void *entry = find(map, &probe);
	if (added)
		*added = !entry;
	if (entry)
		return entry;
	if (!map->table)
		map->table = htab_create_alloc(8, node_hash, node_equal, free, calloc, free);
	struct map_node *node = map->table ? node_create(map, &probe) : NULL;
	void **slot = node ? htab_find_slot_with_hash(map->table, node, node->hash, INSERT) : NULL;
	if (!slot) {
		free(node);
		return NULL;
	}
	*slot = node;
	return node + 1;
}

void map_remove(struct map *map, void *entry)
{
	struct map_node *node = (struct map_node *)entry - 1;
	htab_remove_elt_with_hash(map->table, node, node->hash);
}

size_t map_count(const struct map *map)
{
	return map->table ? htab_elements(map->table) : 0;
}

void map_clear(struct map *map)
{
	if (map->table)
		htab_delete(map->table);
	map->table = NULL;
}

void *map_next(const struct map *map, size_t *position)
{
	while (map->table && *position < map->table->size) {
		struct map_node *node = map->table->entries[(*position)++];
		if (node != HTAB_EMPTY_ENTRY && node != HTAB_DELETED_ENTRY)
			return node + 1;
	}
	return NULL;
}
