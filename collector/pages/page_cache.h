/*
 * The node on which each page of a mapping was last seen, for samples whose page is gone by the
 * time we ask. It covers up to 16 GiB of 4 KiB pages in about 12 MiB, and then starts to forget.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/map.h"

struct mapping_key {
	uint32_t space_id, mapping_id;
};

struct page_cache {
	struct map mappings;
	size_t chunk_count;
	/* The latest used, since neighbouring samples tend to hit neighbouring pages. */
	struct cached_mapping *last_mapping;
	struct cached_chunk *last_chunk;
};

void page_cache_init(struct page_cache *cache);
void page_cache_clear(struct page_cache *cache);

/* `page` is a virtual address divided by the base page size. -1 stands for unknown. */
int page_cache_get(struct page_cache *cache, struct mapping_key key, uint64_t page);
MUST_CHECK struct error *page_cache_put(struct page_cache *cache, struct mapping_key key,
					uint64_t page, int node);
void page_cache_forget(struct page_cache *cache, struct mapping_key key);

/* One of the mapping's pages has turned up on another node. */
void page_cache_note_move(struct page_cache *cache, struct mapping_key key, uint64_t now_ns);
/*
 * Whether `time_ns` lies before such a move was noticed. The first later time forgets the mapping,
 * since pages seldom migrate alone.
 */
bool page_cache_may_be_moving(struct page_cache *cache, struct mapping_key key, uint64_t time_ns);
