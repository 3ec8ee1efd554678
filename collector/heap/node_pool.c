#include "collector/heap/node_pool.h"

#include <assert.h>
#include <stdlib.h>

#include "base/cleanup.h"

/* It can only watch what comes from malloc. gcc and clang announce it differently. */
#if defined(__SANITIZE_ADDRESS__)
#define HAS_ADDRESS_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define HAS_ADDRESS_SANITIZER 1
#endif
#endif
#ifndef HAS_ADDRESS_SANITIZER
#define HAS_ADDRESS_SANITIZER 0
#endif

enum {
	SLAB_BYTES = 64 << 10
};

struct spare_node {
	struct spare_node *next;
};

static size_t steps_of(size_t bytes)
{
	return (bytes + POOL_STEP_BYTES - 1) / POOL_STEP_BYTES;
}

static bool is_pooled(size_t steps)
{
	return steps < POOL_SIZES && !HAS_ADDRESS_SANITIZER;
}

static bool add_slab(struct node_pool *pool)
{
	void *slab = malloc(SLAB_BYTES);
	if (!slab || !vec_push(&pool->slabs, slab)) {
		free(slab);
		return false;
	}
	pool->next = slab;
	pool->left_bytes = SLAB_BYTES;
	return true;
}

static void *carve(struct node_pool *pool, size_t bytes)
{
	if (pool->left_bytes < bytes && !add_slab(pool))
		return NULL;
	pool->left_bytes -= bytes;
	return TAKE_OR(pool->next, pool->next + bytes);
}

void *node_pool_take(struct node_pool *pool, size_t bytes)
{
	size_t steps = steps_of(bytes);
	struct spare_node *node;
	if (!is_pooled(steps)) {
		node = malloc(bytes);
	} else if (pool->spares[steps]) {
		node = pool->spares[steps];
		pool->spares[steps] = node->next;
	} else {
		node = carve(pool, steps * POOL_STEP_BYTES);
	}
	pool->used_bytes += node ? bytes : 0;
	return node;
}

void node_pool_give(struct node_pool *pool, void *node, size_t bytes)
{
	size_t steps = steps_of(bytes);
	pool->used_bytes -= bytes;
	if (!is_pooled(steps)) {
		free(node);
		return;
	}
	struct spare_node *spare = node;
	spare->next = pool->spares[steps];
	pool->spares[steps] = spare;
}

void node_pool_clear(struct node_pool *pool)
{
	assert(!pool->used_bytes);
	VEC_FOREACH(slab, &pool->slabs)
		free(*slab);
	vec_free(&pool->slabs);
	*pool = (struct node_pool){ 0 };
}
