/*
 * Open addressing. A slot holds its entry's hash, so a search reads no entry but the one that it
 * finds, and growing reads none. In a large map, each entry that is read is a cache miss.
 */
#include "base/map.h"

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/attributes.h"

enum {
	FIRST_SLOTS = 8,
	/* How many slots ahead a walk over the map asks the cache for entries. */
	WALK_AHEAD = 16,
};

struct map_slot {
	uint64_t hash; /* 0 if the slot was never used; it stays when the entry is removed */
	void *entry;
};

struct map_table {
	size_t count;
	size_t used; /* slots with a hash */
	size_t mask; /* the number of slots, a power of two, minus one */
	struct map_slot slots[];
};

struct hashed_key {
	const uint8_t *bytes;
	size_t size;
	uint64_t hash;
};

static inline uint64_t word_at(const uint8_t *bytes, size_t size)
{
	uint64_t word = 0;
	memcpy(&word, bytes, size);
	return word;
}

static inline uint64_t mix(uint64_t hash, uint64_t word)
{
	const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
	hash = (hash ^ word) * golden_ratio;
	return hash ^ hash >> 32;
}

static inline struct hashed_key hash_bytes(const uint8_t *key, size_t size)
{
	uint64_t hash = size;
	size_t at = 0;
	for (; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t))
		hash = mix(hash, word_at(key + at, sizeof(uint64_t)));
	return (struct hashed_key){ key, size,
				    mix(hash, word_at(key + at, size - at)) | UINT64_C(1) << 63 };
}

static struct hashed_key hash_key(const struct map *map, const void *key)
{
	return hash_bytes(key, map->key_size ?: strlen(key) + 1);
}

/* A string lies behind its entry. */
static inline uint8_t *key_of(const struct map *map, void *entry)
{
	return (uint8_t *)entry + (map->key_size ? 0 : map->entry_size);
}

static inline bool has_key(const struct map *map, void *entry, struct hashed_key sought)
{
	return map->key_size ? memcmp(entry, sought.bytes, sought.size) == 0
			     : strcmp((char *)key_of(map, entry), (const char *)sought.bytes) == 0;
}

/* Steps of 1, 2, 3 and so on reach every slot, and soon leave a crowd behind. */
#define SLOT_FOREACH(at, table, hash)                                                              \
	for (size_t step = 1, (at) = (hash) & (table)->mask;;                                      \
	     (at) = ((at) + step++) & (table)->mask)

static ALWAYS_INLINE void *find(const struct map *map, struct hashed_key sought)
{
	SLOT_FOREACH(at, map->table, sought.hash) {
		const struct map_slot *slot = &map->table->slots[at];
		if (slot->hash == sought.hash && slot->entry && has_key(map, slot->entry, sought))
			return slot->entry;
		if (!slot->hash)
			return NULL;
	}
}

void *map_find(const struct map *map, const void *key)
{
	if (!map->table)
		return NULL;
	/* With a constant size, hashing and comparing need neither loops nor calls. */
	switch (map->key_size) {
	case 4:
		return find(map, hash_bytes(key, 4));
	case 8:
		return find(map, hash_bytes(key, 8));
	case 12:
		return find(map, hash_bytes(key, 12));
	case 16:
		return find(map, hash_bytes(key, 16));
	case 24:
		return find(map, hash_bytes(key, 24));
	default:
		return find(map, hash_key(map, key));
	}
}

static void place(struct map_table *table, struct map_slot new)
{
	SLOT_FOREACH(at, table, new.hash) {
		if (table->slots[at].entry)
			continue;
		table->used += !table->slots[at].hash;
		table->count++;
		table->slots[at] = new;
		return;
	}
}

/* A table is replaced when it is three quarters used, by one that is at most half full. */
static bool make_room(struct map *map)
{
	struct map_table *old = map->table;
	if (old && 4 * old->used < 3 * (old->mask + 1))
		return true;
	size_t slots = FIRST_SLOTS;
	while (slots < 2 * map_count(map))
		slots *= 2;
	struct map_table *table = calloc(1, sizeof(*table) + slots * sizeof(*table->slots));
	if (!table)
		return false;
	table->mask = slots - 1;
	for (size_t at = 0; old && at <= old->mask; at++)
		if (old->slots[at].entry)
			place(table, old->slots[at]);
	free(old);
	map->table = table;
	return true;
}

/* Not inlined, so that finding a known key does not pay for this one's registers. */
static __attribute__((noinline)) void *add(struct map *map, const void *wanted)
{
	struct hashed_key sought = hash_key(map, wanted);
	size_t size = map->entry_size + (map->key_size ? 0 : sought.size);
	void *entry = make_room(map) ? calloc(1, size) : NULL;
	if (!entry)
		return NULL;
	uint8_t *key = memcpy(key_of(map, entry), sought.bytes, sought.size);
	if (!map->key_size)
		memcpy(entry, &key, sizeof(key));
	place(map->table, (struct map_slot){ sought.hash, entry });
	return entry;
}

void *map_insert(struct map *map, const void *key, bool *added)
{
	void *entry = map_find(map, key);
	if (added)
		*added = !entry;
	return entry ?: add(map, key);
}

/* Unless this is inlined first, gcc finds that it has no effect and drops the calls. */
static ALWAYS_INLINE void prefetch_entry(const struct map *map, const uint8_t *entry)
{
	if (!entry)
		return;
	__builtin_prefetch(entry);
	__builtin_prefetch(entry + map->entry_size / 2);
	__builtin_prefetch(entry + map->entry_size - 1);
}

void map_prefetch(const struct map *map, const void *keys, size_t count)
{
	const struct map_table *table = map->table;
	uint64_t hashes[MAP_MOST_PREFETCHED];
	assert(map->key_size && count <= MAP_MOST_PREFETCHED);
	if (!table)
		return;
	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_key(map, (const uint8_t *)keys + i * map->key_size).hash;
		__builtin_prefetch(&table->slots[hashes[i] & table->mask]);
	}
	for (size_t i = 0; i < count; i++) {
		SLOT_FOREACH(at, table, hashes[i]) {
			const struct map_slot *slot = &table->slots[at];
			if (slot->hash && slot->hash != hashes[i])
				continue;
			prefetch_entry(map, slot->entry);
			break;
		}
	}
}

void map_remove(struct map *map, void *entry)
{
	struct map_table *table = map->table;
	SLOT_FOREACH(at, table, hash_key(map, key_of(map, entry)).hash) {
		if (table->slots[at].entry != entry)
			continue;
		table->slots[at].entry = NULL;
		table->count--;
		free(entry);
		return;
	}
}

size_t map_count(const struct map *map)
{
	return map->table ? map->table->count : 0;
}

void map_clear(struct map *map)
{
	size_t position = 0;
	for (void *entry; (entry = map_next(map, &position));)
		free(entry);
	free(map->table);
	map->table = NULL;
}

void *map_next(const struct map *map, size_t *position)
{
	const struct map_table *table = map->table;
	while (table && *position <= table->mask) {
		prefetch_entry(map, table->slots[(*position + WALK_AHEAD) & table->mask].entry);
		void *entry = table->slots[(*position)++].entry;
		if (entry)
			return entry;
	}
	return NULL;
}
