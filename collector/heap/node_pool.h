/*
 * Memory for the block tables. It keeps what is given back for the next node of that size: `free`
 * would merge each node with its neighbours, which in a large table are never in the cache. All
 * zeros is an empty pool.
 */
#pragma once

#include <stddef.h>

#include "base/vec.h"

enum {
	POOL_STEP_BYTES = 16,
	POOL_SIZES = 160, /* larger nodes are rare, and come from malloc */
};

struct node_pool {
	size_t used_bytes; /* of the nodes that are out */
	char *next;	   /* in the newest slab */
	size_t left_bytes;
	VEC(void *) slabs;
	struct spare_node *spares[POOL_SIZES];
};

/* NULL when memory ran out. */
void *node_pool_take(struct node_pool *pool, size_t bytes);
/* `bytes` is what it was taken with. */
void node_pool_give(struct node_pool *pool, void *node, size_t bytes);
/* All nodes must have been given back. */
void node_pool_clear(struct node_pool *pool);
