#include "collector/pages/page_cache.h"

enum {
	CHUNK_PAGES = 64,
	MOST_CHUNKS = 65536,
};

struct cached_chunk {
	uint64_t number;
	uint16_t nodes[CHUNK_PAGES]; /* the node + 1, so that a new chunk knows nothing */
};

struct cached_mapping {
	struct mapping_key key;
	struct map chunks;
	bool used; /* since room was last made */
	bool moved;
	uint64_t noticed_ns; /* if it moved */
};

void page_cache_init(struct page_cache *cache)
{
	*cache = (struct page_cache){ .mappings = MAP_OF(struct cached_mapping, key) };
}

static void drop(struct page_cache *cache, struct cached_mapping *mapping)
{
	cache->chunk_count -= map_count(&mapping->chunks);
	cache->last_mapping = NULL;
	cache->last_chunk = NULL;
	map_clear(&mapping->chunks);
	map_remove(&cache->mappings, mapping);
}

void page_cache_clear(struct page_cache *cache)
{
	MAP_FOREACH(struct cached_mapping, mapping, &cache->mappings)
		drop(cache, mapping);
	map_clear(&cache->mappings);
}

/* Drops the idle mappings, and then others, until half the room is free. */
static void make_room(struct page_cache *cache)
{
	MAP_FOREACH(struct cached_mapping, mapping, &cache->mappings)
		if (!mapping->used)
			drop(cache, mapping);
	MAP_FOREACH(struct cached_mapping, mapping, &cache->mappings) {
		mapping->used = false;
		if (cache->chunk_count > MOST_CHUNKS / 2)
			drop(cache, mapping);
	}
}

static struct cached_mapping *find_mapping(struct page_cache *cache, struct mapping_key key)
{
	const struct cached_mapping *last = cache->last_mapping;
	if (!last || last->key.space_id != key.space_id || last->key.mapping_id != key.mapping_id) {
		cache->last_mapping = map_find(&cache->mappings, &key);
		cache->last_chunk = NULL;
	}
	return cache->last_mapping;
}

static struct cached_chunk *find_chunk(struct page_cache *cache, struct mapping_key key,
				       uint64_t number)
{
	struct cached_mapping *mapping = find_mapping(cache, key);
	if (!mapping)
		return NULL;
	mapping->used = true;
	if (!cache->last_chunk || cache->last_chunk->number != number)
		cache->last_chunk = map_find(&mapping->chunks, &number);
	return cache->last_chunk;
}

static struct cached_chunk *add_chunk(struct page_cache *cache, struct mapping_key key,
				      uint64_t number)
{
	if (cache->chunk_count >= MOST_CHUNKS)
		make_room(cache);
	bool added;
	struct cached_mapping *mapping = map_insert(&cache->mappings, &key, &added);
	if (!mapping)
		return NULL;
	if (added)
		mapping->chunks = MAP_OF(struct cached_chunk, number);
	mapping->used = true;
	struct cached_chunk *chunk = map_insert(&mapping->chunks, &number, NULL);
	cache->chunk_count += chunk != NULL;
	return chunk;
}

int page_cache_get(struct page_cache *cache, struct mapping_key key, uint64_t page)
{
	const struct cached_chunk *chunk = find_chunk(cache, key, page / CHUNK_PAGES);
	return chunk ? chunk->nodes[page % CHUNK_PAGES] - 1 : -1;
}

struct error *page_cache_put(struct page_cache *cache, struct mapping_key key, uint64_t page,
			     int node)
{
	struct cached_chunk *chunk = find_chunk(cache, key, page / CHUNK_PAGES);
	if (!chunk && node < 0)
		return NULL;
	if (!chunk)
		TRY_ALLOC(chunk = add_chunk(cache, key, page / CHUNK_PAGES));
	chunk->nodes[page % CHUNK_PAGES] = (uint16_t)(node + 1);
	return NULL;
}

void page_cache_forget(struct page_cache *cache, struct mapping_key key)
{
	struct cached_mapping *mapping = find_mapping(cache, key);
	if (mapping)
		drop(cache, mapping);
}

void page_cache_note_move(struct page_cache *cache, struct mapping_key key, uint64_t now_ns)
{
	struct cached_mapping *mapping = find_mapping(cache, key);
	if (mapping && !mapping->moved) {
		mapping->moved = true;
		mapping->noticed_ns = now_ns;
	}
}

bool page_cache_may_be_moving(struct page_cache *cache, struct mapping_key key, uint64_t time_ns)
{
	struct cached_mapping *mapping = find_mapping(cache, key);
	if (!mapping || !mapping->moved)
		return false;
	if (time_ns < mapping->noticed_ns)
		return true;
	drop(cache, mapping);
	return false;
}
