/*
 * A radix tree from the number of a cell, which is a piece of an address space, to a leaf of the
 * caller's own making. A copy for a forked child costs nothing. Afterwards, a side that changes a
 * leaf copies only that leaf and the few branches above it, so lookups never depend on how many
 * copies there are. An empty tree has only its pool set.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "collector/heap/node_pool.h"

enum {
	CELL_FAN_BITS = 6,
	CELL_FAN = 1 << CELL_FAN_BITS,
};

/* The first member of each branch and leaf. A leaf is copied as plain bytes. */
struct cell_node {
	uint64_t epoch; /* that of the tree which last changed it, at that time */
	uint32_t users; /* the branches and trees that point at it */
	uint32_t bytes;
};

/* A branch that would have one child is not made, except just above the leaves. */
struct cell_branch {
	struct cell_node node;
	uint64_t first; /* the lowest cell that it covers */
	uint32_t shift; /* each child covers 2^shift cells; 0: the children are leaves */
	uint32_t count;
	struct cell_node *children[CELL_FAN];
};

struct cell_tree {
	struct node_pool *pool;
	struct cell_node *root;
	uint64_t epoch;	      /* rises with each copy, so a node of this epoch is not shared */
	uint64_t first_epoch; /* nodes of earlier ones are as the tree inherited them */
};

struct cell_tree cell_tree_share(struct cell_tree *tree);
void cell_tree_clear(struct cell_tree *tree);

/* Where the cell's leaf would be, or NULL. Cells are below 2^54. */
static inline struct cell_node *const *cell_tree_slot(const struct cell_tree *tree, uint64_t cell)
{
	const struct cell_branch *branch = (const struct cell_branch *)tree->root;
	while (branch && branch->shift > CELL_FAN_BITS)
		branch = (const void *)branch->children[(cell >> branch->shift) % CELL_FAN];
	if (!branch || (cell - branch->first) >> branch->shift >= CELL_FAN)
		return NULL;
	/* The lowest branches are many, and to read their heads too would double the misses. */
	if (branch->shift)
		branch = (const void *)branch->children[cell / CELL_FAN % CELL_FAN];
	return branch ? &branch->children[cell % CELL_FAN] : NULL;
}

/* The cell's leaf, or NULL. It may be shared. */
static inline void *cell_tree_find(const struct cell_tree *tree, uint64_t cell)
{
	struct cell_node *const *slot = cell_tree_slot(tree, cell);
	return slot ? *slot : NULL;
}

/* The slow half of cell_tree_edit. */
void *cell_tree_claim(struct cell_tree *tree, uint64_t cell, size_t bytes);

/*
 * Takes what cell_tree_find gave, and returns a leaf that may be changed and has at least so many
 * bytes. Those that are new are zero. NULL when memory ran out.
 */
static inline void *cell_tree_edit(struct cell_tree *tree, uint64_t cell, void *found, size_t bytes)
{
	const struct cell_node *leaf = found;
	return leaf && leaf->epoch == tree->epoch && leaf->bytes >= bytes
		       ? found
		       : cell_tree_claim(tree, cell, bytes);
}

/* Frees a leaf that cell_tree_edit has just returned. */
void cell_tree_remove(struct cell_tree *tree, uint64_t cell);

struct cell_search {
	uint64_t first, last;
	bool only_changed; /* skips the leaves that are as the tree inherited them */
	/* False ends the search. */
	bool (*visit)(const void *context, uint64_t cell, const void *leaf);
	const void *context;
};

/* Visits the leaves in order. False if the visitor ended it. */
bool cell_tree_search(const struct cell_tree *tree, const struct cell_search *search);
