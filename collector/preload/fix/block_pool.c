#include "collector/preload/fix/block_pool.h"

#include <pthread.h>

#include "collector/preload/fix/fixed_ranges.h"
#include "collector/preload/fix/fixer.h"
#include "collector/preload/fix/page_fixes.h"

enum {
	ADDRESS_BITS = 47,
	ARENA_BITS = 26,
	ARENA_BYTES = 1 << ARENA_BITS,
	SHARDS = 64,
	GRAIN_BYTES = 16,
	/* Each size up to 1 KiB is a class, and each doubling beyond has eight. */
	EXACT_BITS = 10,
	SPLIT_BITS = 3,
	EXACT_CLASSES = (1 << EXACT_BITS) / GRAIN_BYTES,
	CLASSES = EXACT_CLASSES + ((ARENA_BITS - EXACT_BITS) << SPLIT_BITS),
};

/* Before each block. */
struct pool_header {
	uint32_t spacing; /* the block's capacity and this header */
	uint32_t shard;
};

/* Threads take turns at these. A block goes back to its own, whoever frees it. */
struct pool_shard {
	alignas(CACHE_LINE_BYTES) pthread_mutex_t lock;
	uintptr_t next, end;  /* what is left of its latest arena */
	void *freed[CLASSES]; /* lists, linked through the blocks */
};

struct block_pool {
	struct pool_shard shards[SHARDS + 1]; /* the last is for mappings */
	_Atomic unsigned threads;
	_Atomic uint64_t is_arena[(1 << (ADDRESS_BITS - ARENA_BITS)) / 64];
};

static struct block_pool *pool;
static THREAD_LOCAL struct pool_shard *own_shard;

bool pool_start(void)
{
	pool = system_zeros(sizeof(*pool));
	return pool;
}

static struct pool_header *header_of(const void *block)
{
	return (struct pool_header *)block - 1;
}

static size_t class_of(size_t spacing)
{
	if (spacing < 1 << EXACT_BITS)
		return spacing / GRAIN_BYTES;
	size_t bits = 63 - (size_t)__builtin_clzll(spacing);
	return EXACT_CLASSES + ((bits - EXACT_BITS) << SPLIT_BITS) +
	       (spacing >> (bits - SPLIT_BITS)) % (1 << SPLIT_BITS);
}

static bool add_arena(struct pool_shard *shard)
{
	uintptr_t start = page_fix_arena(ARENA_BYTES), number = start >> ARENA_BITS;
	if (!start)
		return false;
	ranges_add((struct fixed_range){ start, ARENA_BYTES, RANGE_OTHER });
	pool->is_arena[number / 64] |= UINT64_C(1) << number % 64;
	shard->next = start;
	shard->end = start + ARENA_BYTES;
	return true;
}

/* Its own class may hold a block that is a little too small, so the next is tried too. */
static void *take_freed(struct pool_shard *shard, size_t spacing, size_t alignment)
{
	void **list = &shard->freed[class_of(spacing)];
	for (void **last = list + (spacing >= 1 << EXACT_BITS); list <= last; list++) {
		void **block = *list;
		if (block && header_of(block)->spacing >= spacing &&
		    !((uintptr_t)block & (alignment - 1))) {
			*list = *block;
			return block;
		}
	}
	return NULL;
}

static void *take_new(struct pool_shard *shard, size_t spacing, size_t alignment)
{
	if (shard->next + alignment + spacing > shard->end && !add_arena(shard))
		return NULL;
	uintptr_t block = align_up(shard->next + sizeof(struct pool_header), alignment);
	shard->next = block - sizeof(struct pool_header) + spacing;
	*header_of((void *)block) =
		(struct pool_header){ (uint32_t)spacing, (uint32_t)(shard - pool->shards) };
	return (void *)block;
}

void *pool_allocate(size_t size, size_t alignment, bool *is_reused)
{
	size_t spacing = MAX(align_up(size + sizeof(struct pool_header), GRAIN_BYTES),
			     2 * (size_t)GRAIN_BYTES);
	alignment = MAX(alignment, GRAIN_BYTES);
	if (UNLIKELY(!own_shard))
		own_shard = &pool->shards[pool->threads++ % SHARDS];
	pthread_mutex_lock(&own_shard->lock);
	void *block = take_freed(own_shard, spacing, alignment);
	*is_reused = block;
	block = block ?: take_new(own_shard, spacing, alignment);
	pthread_mutex_unlock(&own_shard->lock);
	return block;
}

void *pool_map(size_t size)
{
	struct pool_shard *shard = &pool->shards[SHARDS];
	pthread_mutex_lock(&shard->lock);
	uintptr_t arena = shard->next + size > shard->end ? page_fix_arena(ARENA_BYTES) : 0;
	if (arena) {
		shard->next = arena;
		shard->end = arena + ARENA_BYTES;
	}
	uintptr_t start = shard->next + size <= shard->end ? shard->next : 0;
	shard->next += start ? size : 0;
	pthread_mutex_unlock(&shard->lock);
	return (void *)start;
}

bool pool_holds(const void *block)
{
	uintptr_t number = (uintptr_t)block >> ARENA_BITS;
	return number / 64 < COUNT_OF(pool->is_arena) &&
	       atomic_load_explicit(&pool->is_arena[number / 64], memory_order_relaxed) >>
			       number % 64 &
		       1;
}

size_t pool_capacity(const void *block)
{
	return header_of(block)->spacing - sizeof(struct pool_header);
}

void pool_free(void *block)
{
	struct pool_shard *shard = &pool->shards[header_of(block)->shard];
	void **list = &shard->freed[class_of(header_of(block)->spacing)];
	pthread_mutex_lock(&shard->lock);
	*(void **)block = *list;
	*list = block;
	pthread_mutex_unlock(&shard->lock);
}

void pool_lock_all(void)
{
	for (size_t i = 0; i < COUNT_OF(pool->shards); i++)
		pthread_mutex_lock(&pool->shards[i].lock);
}

void pool_unlock_all(void)
{
	for (size_t i = 0; i < COUNT_OF(pool->shards); i++)
		pthread_mutex_unlock(&pool->shards[i].lock);
}
