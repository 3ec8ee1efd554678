#include "collector/heap/cell_tree.h"

#include <assert.h>
#include <string.h>

#include "base/number.h"

struct cell_tree cell_tree_share(struct cell_tree *tree)
{
	if (tree->root)
		tree->root->users++;
	tree->epoch++;
	return (struct cell_tree){ tree->pool, tree->root, tree->epoch, tree->epoch };
}

static void release(struct node_pool *pool, struct cell_node *node, bool is_leaf)
{
	if (!node || --node->users)
		return;
	const struct cell_branch *branch = (const struct cell_branch *)node;
	for (size_t i = 0; !is_leaf && i < CELL_FAN; i++)
		release(pool, branch->children[i], !branch->shift);
	node_pool_give(pool, node, node->bytes);
}

void cell_tree_clear(struct cell_tree *tree)
{
	release(tree->pool, tree->root, false);
	*tree = (struct cell_tree){ tree->pool };
}

/* Makes the node in a slot of the tree's own, which may be empty, its own too and large enough. */
static bool claim(const struct cell_tree *tree, struct cell_node **slot, size_t bytes)
{
	struct cell_node *old = *slot, *node = old;
	size_t old_bytes = old ? old->bytes : 0;
	bytes = MAX(bytes, old_bytes);
	if (!old || old->users > 1 || bytes > old_bytes) {
		if (!(node = node_pool_take(tree->pool, bytes)))
			return false;
		if (old)
			memcpy(node, old, old_bytes);
		memset((char *)node + old_bytes, 0, bytes - old_bytes);
		release(tree->pool, old, true);
	}
	*node = (struct cell_node){ tree->epoch, 1, (uint32_t)bytes };
	*slot = node;
	return true;
}

static struct cell_branch *claim_branch(const struct cell_tree *tree, struct cell_node **slot)
{
	bool is_shared = *slot && (*slot)->users > 1;
	if (!claim(tree, slot, sizeof(struct cell_branch)))
		return NULL;
	struct cell_branch *branch = (struct cell_branch *)*slot;
	for (size_t i = 0; is_shared && i < CELL_FAN; i++)
		if (branch->children[i])
			branch->children[i]->users++;
	return branch;
}

static uint64_t last_of(const struct cell_branch *branch)
{
	return branch->first + ((uint64_t)CELL_FAN << branch->shift) - 1;
}

static struct cell_node **child_for(struct cell_branch *branch, uint64_t cell)
{
	return &branch->children[(cell >> branch->shift) % CELL_FAN];
}

/* Puts a branch that covers the cell into the slot, above whichever is there. */
static struct cell_branch *insert_branch(const struct cell_tree *tree, struct cell_node **slot,
					 uint64_t cell)
{
	struct cell_node *node = NULL;
	struct cell_branch *below = (struct cell_branch *)*slot,
			   *branch = claim_branch(tree, &node);
	if (!branch)
		return NULL;
	if (below) {
		uint32_t differing_bit = 63 - (uint32_t)__builtin_clzll(cell ^ below->first);
		branch->shift = differing_bit - differing_bit % CELL_FAN_BITS;
		branch->count = 1;
		*child_for(branch, below->first) = *slot;
	}
	branch->first = cell & -((uint64_t)CELL_FAN << branch->shift);
	*slot = node;
	return branch;
}

void *cell_tree_claim(struct cell_tree *tree, uint64_t cell, size_t bytes)
{
	struct cell_node **slot = &tree->root;
	for (struct cell_branch *parent = NULL;;) {
		bool is_new = !*slot, is_leaf = parent && !parent->shift;
		struct cell_branch *branch = (struct cell_branch *)*slot;
		if (is_leaf)
			branch = NULL;
		else if (branch && cell >= branch->first && cell <= last_of(branch))
			branch = claim_branch(tree, slot);
		else
			branch = insert_branch(tree, slot, cell);
		if (is_leaf ? !claim(tree, slot, bytes) : !branch)
			return NULL;
		if (parent)
			parent->count += is_new;
		if (is_leaf)
			return *slot;
		parent = branch;
		slot = child_for(branch, cell);
	}
}

/* Also frees the branches that this leaves empty. */
static void remove_below(struct node_pool *pool, struct cell_node **slot, uint64_t cell,
			 bool is_leaf)
{
	assert((*slot)->users == 1);
	if (!is_leaf) {
		struct cell_branch *branch = (struct cell_branch *)*slot;
		struct cell_node **child = child_for(branch, cell);
		remove_below(pool, child, cell, !branch->shift);
		if (*child || --branch->count)
			return;
	}
	node_pool_give(pool, *slot, (*slot)->bytes);
	*slot = NULL;
}

void cell_tree_remove(struct cell_tree *tree, uint64_t cell)
{
	remove_below(tree->pool, &tree->root, cell, false);
}

static bool search_branch(const struct cell_branch *branch, const struct cell_search *search,
			  uint64_t least_epoch)
{
	if (search->last < branch->first || search->first > last_of(branch))
		return true;
	size_t from = (MAX(search->first, branch->first) - branch->first) >> branch->shift;
	size_t to = (MIN(search->last, last_of(branch)) - branch->first) >> branch->shift;
	for (size_t i = from; i <= to; i++) {
		const struct cell_node *child = branch->children[i];
		if (child && child->epoch >= least_epoch &&
		    !(branch->shift ? search_branch((const void *)child, search, least_epoch)
				    : search->visit(search->context, branch->first + i, child)))
			return false;
	}
	return true;
}

bool cell_tree_search(const struct cell_tree *tree, const struct cell_search *search)
{
	return !tree->root || search_branch((const struct cell_branch *)tree->root, search,
					    search->only_changed ? tree->first_epoch : 0);
}
