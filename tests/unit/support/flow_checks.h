/*
 * What must hold of any function's blocks and loops, checked slowly and without the builder's
 * methods. The unit test and the fuzzer share it. Each check returns what is wrong, or NULL.
 */
#pragma once

#include "base/arch/loops.h"

static inline size_t times_listed(const struct x86_block_list *list, const struct x86_block *block)
{
	size_t times = 0;
	VEC_FOREACH(each, list)
		times += *each == block;
	return times;
}

static inline const char *fault_in_blocks(const struct x86_control_flow *flow)
{
	VEC_FOREACH(block, &flow->blocks) {
		bool is_code = x86_block_index(flow, block) < flow->code_blocks;
		if (is_code && (x86_block_at(flow, block->address) != block ||
				x86_block_at(flow, block->last) != block))
			return "blocks overlap or are out of order";
		if (is_code && block->successors.count > 2)
			return "an instruction has more than two successors";
		if (block->is_padding && block->predecessors.count + block->successors.count)
			return "padding has an edge";
		VEC_FOREACH(next, &block->successors)
			if (times_listed(&(*next)->predecessors, block) != 1)
				return "an edge is not listed once at its end";
		VEC_FOREACH(previous, &block->predecessors)
			if (times_listed(&(*previous)->successors, block) != 1)
				return "an edge is not listed once at its start";
	}
	return NULL;
}

/* How many blocks of the loop its first one reaches by one or more edges inside it. */
static inline size_t count_reached(const struct x86_loops *loops, const struct x86_loop *loop,
				   bool backwards)
{
	AUTO_FREE bool *seen = calloc(loops->flow->blocks.count, sizeof(*seen));
	AUTO_VEC VEC(const struct x86_block *) queue = { 0 };
	if (!seen || !vec_push(&queue, loop->blocks.items[0]))
		abort();
	for (size_t i = 0; i < queue.count; i++) {
		const struct x86_block *block = queue.items[i];
		VEC_FOREACH(next, backwards ? &block->predecessors : &block->successors)
			if (x86_loop_holds(loops, loop, *next) &&
			    !TAKE_OR(seen[x86_block_index(loops->flow, *next)], true) &&
			    !vec_push(&queue, *next))
				abort();
	}
	return queue.count - 1;
}

static inline const char *fault_in_loop(const struct x86_loops *loops, const struct x86_loop *loop)
{
	if (loop->depth != (loop->parent ? loop->parent->depth : 0) + 1)
		return "a depth is wrong";
	if (loop->header && loop->header != loop->blocks.items[0])
		return "a header does not come first";
	if (count_reached(loops, loop, false) != loop->blocks.count ||
	    count_reached(loops, loop, true) != loop->blocks.count)
		return "a loop's blocks do not all reach each other";
	size_t side_entries = 0;
	VEC_FOREACH(block, &loop->blocks) {
		if (loop->parent && !x86_loop_holds(loops, loop->parent, *block))
			return "a loop is not inside its parent";
		VEC_FOREACH(previous, &(*block)->predecessors)
			side_entries += block != loop->blocks.items &&
					!x86_loop_holds(loops, loop, *previous);
	}
	if (loop->header && side_entries && !loop->is_partial)
		return "a loop is entered past its header";
	return !loop->header && !side_entries ? "a loop with one way in has no header" : NULL;
}

static inline const char *fault_in_flow(const struct x86_loops *loops)
{
	const char *fault = fault_in_blocks(loops->flow);
	for (size_t i = 0; i < loops->count && !fault; i++)
		fault = fault_in_loop(loops, &loops->items[i]);
	return fault;
}
