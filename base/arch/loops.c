/*
 * The method is Havlak's ("Nesting of reducible and irreducible loops", 1997). Blocks are numbered
 * in depth-first order and taken from last to first, so inner loops come before outer ones. A block
 * to which one of its descendants leads back heads a loop, whose body is found by walking backwards
 * from there. The body is then merged into its head, and outer loops cross it in one step.
 */
#include "base/arch/loops.h"

#include <assert.h>

enum {
	/*
	 * An edge into the side of a loop is looked at again for each loop that it enters, which
	 * can take quadratic time. This many looks for each edge of the function are allowed.
	 */
	SIDE_ENTRIES_PER_EDGE = 16,
};

struct loop_node {
	size_t number, end; /* it and its descendants have number <= n < end; 0 until visited */
	size_t tree_end;    /* the same for the root of its search */
	size_t next_successor;
	struct loop_node *caller; /* its parent in the search */
	struct loop_node *merged; /* leads to the head of the outermost loop so far that holds it */
	struct x86_loop *heads;
	size_t first_side,
		end_side; /* in `sides`: the ways into the side of the loop that it heads */
};

struct loop_finder {
	struct x86_loops *loops;
	struct loop_node *nodes; /* by block */
	VEC(struct loop_node *) order;
	VEC(struct loop_node *) body;  /* of the loop at hand, an inner loop standing as its head */
	VEC(struct loop_node *) sides; /* blocks outside a loop that lead into it past its head */
};

static void loop_finder_clear(struct loop_finder *finder)
{
	free(finder->nodes);
	vec_free(&finder->order);
	vec_free(&finder->body);
	vec_free(&finder->sides);
}

static struct loop_node *node_of(const struct loop_finder *finder, const struct x86_block *block)
{
	return &finder->nodes[x86_block_index(finder->loops->flow, block)];
}

static struct x86_block *block_of(const struct loop_finder *finder, const struct loop_node *node)
{
	return &finder->loops->flow->blocks.items[node - finder->nodes];
}

static void search_from(struct loop_finder *finder, struct loop_node *root)
{
	size_t first = finder->order.count;
	for (struct loop_node *node = root->number ? NULL : root; node;) {
		if (!node->number) {
			assert(finder->order.count < finder->order.capacity);
			finder->order.items[finder->order.count++] = node;
			node->number = finder->order.count;
		}
		const struct x86_block_list *successors = &block_of(finder, node)->successors;
		if (node->next_successor == successors->count) {
			node->end = finder->order.count + 1;
			node = node->caller;
			continue;
		}
		struct loop_node *next = node_of(finder, successors->items[node->next_successor++]);
		if (!next->number) {
			next->caller = node;
			node = next;
		}
	}
	for (size_t i = first; i < finder->order.count; i++)
		finder->order.items[i]->tree_end = root->end;
}

/* From the entry, then from blocks that nothing leads to, and last from cycles with no way in. */
static void number_blocks(struct loop_finder *finder)
{
	const struct x86_control_flow *flow = finder->loops->flow;
	if (flow->entry)
		search_from(finder, node_of(finder, flow->entry));
	VEC_FOREACH(block, &flow->blocks)
		if (!block->predecessors.count)
			search_from(finder, node_of(finder, block));
	VEC_FOREACH(block, &flow->blocks)
		search_from(finder, node_of(finder, block));
	assert(finder->order.count == flow->blocks.count);
}

static bool descends(const struct loop_node *node, const struct loop_node *from)
{
	return from->number <= node->number && node->number < from->end;
}

static struct loop_node *outermost_head(struct loop_node *node)
{
	struct loop_node *head = node;
	while (head->merged)
		head = head->merged;
	while (node != head)
		node = TAKE_OR(node->merged, head);
	return head;
}

/* `source` leads to a block of the loop that `head` heads. */
static struct error *take_source(struct loop_finder *finder, struct loop_node *head,
				 struct loop_node *source)
{
	if (source->number >= head->tree_end) {
		head->heads->is_partial = true;
	} else if (!descends(source, head)) {
		head->heads->header = NULL;
		TRY_ALLOC(vec_push(&finder->sides, source));
	} else if ((source = outermost_head(source)) != head) {
		source->merged = head;
		TRY_ALLOC(vec_push(&finder->body, source));
	}
	return NULL;
}

static struct error *take_member(struct loop_finder *finder, struct loop_node *head,
				 const struct loop_node *member)
{
	struct x86_loop *loop = head->heads;
	if (member->heads) {
		member->heads->parent = loop;
		loop->blocks.count += member->heads->blocks.count;
		loop->is_partial |= member->heads->is_partial;
	} else {
		finder->loops->innermost[member - finder->nodes] = loop;
		loop->blocks.count++;
	}
	VEC_FOREACH(source, &block_of(finder, member)->predecessors)
		TRY(take_source(finder, head, node_of(finder, *source)));
	for (size_t i = member->first_side; i < member->end_side; i++)
		TRY(take_source(finder, head, finder->sides.items[i]));
	return NULL;
}

static struct error *find_loop_at(struct loop_finder *finder, struct loop_node *head)
{
	struct x86_loops *loops = finder->loops;
	const struct x86_block *block = block_of(finder, head);
	bool is_head = false;
	VEC_FOREACH(source, &block->predecessors)
		is_head |= descends(node_of(finder, *source), head);
	if (!is_head)
		return NULL;

	head->heads = loops->innermost[head - finder->nodes] = &loops->items[loops->count++];
	*head->heads = (struct x86_loop){
		.header = block,
		.blocks.count = 1,
		.is_partial = !head->caller && block != loops->flow->entry,
	};
	finder->body.count = 0;
	head->first_side = finder->sides.count;
	VEC_FOREACH(source, &block->predecessors) {
		struct loop_node *node = node_of(finder, *source);
		if (descends(node, head) || node->number >= head->tree_end)
			TRY(take_source(finder, head, node));
	}
	for (size_t i = 0; i < finder->body.count; i++)
		TRY(take_member(finder, head, finder->body.items[i]));
	head->end_side = finder->sides.count;
	return NULL;
}

/*
 * Gives each loop, whose blocks have been counted, a part of its parent's list. In depth-first
 * order a head comes before the rest of its loop. `count` runs up again as the lists are filled.
 */
static void list_blocks(const struct loop_finder *finder)
{
	const struct x86_loops *loops = finder->loops;
	struct x86_block_list all = { loops->members };
	VEC_FOREACH(node, &finder->order) {
		struct x86_loop *loop = loops->innermost[*node - finder->nodes];
		if (!loop)
			continue;
		if ((*node)->heads) {
			struct x86_block_list *outer = loop->parent ? &loop->parent->blocks : &all;
			loop->depth = loop->parent ? loop->parent->depth + 1 : 1;
			loop->blocks.items = outer->items + outer->count;
			outer->count += TAKE_OR(loop->blocks.count, 0);
		}
		assert(loop->blocks.items && all.count <= finder->order.count);
		loop->blocks.items[loop->blocks.count++] = block_of(finder, *node);
	}
}

struct error *x86_loops_find(struct x86_loops *loops, const struct x86_control_flow *flow)
{
	assert(!loops->flow);
	size_t count = flow->blocks.count;
	CLEANUP(loop_finder_clear) struct loop_finder finder = { loops };
	loops->flow = flow;
	TRY_ALLOC(loops->items = calloc(count + 1, sizeof(*loops->items)));
	TRY_ALLOC(loops->innermost = calloc(count + 1, sizeof(struct x86_loop *)));
	TRY_ALLOC(loops->members = calloc(count + 1, sizeof(struct x86_block *)));
	TRY_ALLOC(finder.nodes = calloc(count + 1, sizeof(*finder.nodes)));
	TRY_ALLOC(vec_reserve(&finder.order, count));

	number_blocks(&finder);
	for (size_t i = count; i-- > 0;) {
		TRY(find_loop_at(&finder, finder.order.items[i]));
		if (finder.sides.count > SIDE_ENTRIES_PER_EDGE * flow->edge_count) {
			x86_loops_clear(loops);
			*loops = (struct x86_loops){ flow, .gave_up = true };
			return NULL;
		}
	}
	list_blocks(&finder);
	return NULL;
}

void x86_loops_clear(struct x86_loops *loops)
{
	free(loops->items);
	free(loops->innermost);
	free(loops->members);
	*loops = (struct x86_loops){ 0 };
}

const struct x86_loop *x86_loop_around(const struct x86_loops *loops, uint64_t address)
{
	const struct x86_block *block = loops->count ? x86_block_at(loops->flow, address) : NULL;
	const struct x86_loop *loop =
		block ? loops->innermost[x86_block_index(loops->flow, block)] : NULL;
	return loop && loop->header ? loop : NULL;
}

bool x86_loop_holds(const struct x86_loops *loops, const struct x86_loop *loop,
		    const struct x86_block *block)
{
	/* An inner loop's list is a part of each outer one's. */
	const struct x86_loop *inner = loops->innermost[x86_block_index(loops->flow, block)];
	return inner && inner->blocks.items >= loop->blocks.items &&
	       inner->blocks.items < loop->blocks.items + loop->blocks.count;
}
