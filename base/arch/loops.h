/*
 * The loops of a function, and how they nest. To find the loop around an instruction:
 *
 *     x86_function_load(&function, elf, start, end);
 *     x86_control_flow_build(&flow, &function, elf);
 *     x86_loops_find(&loops, &flow);
 *     loop = x86_loop_around(&loops, address);
 *
 * Each block of a loop can reach every other without leaving it. Two loops are disjoint, or one
 * holds the other; cycles that share their header are one loop.
 */
#pragma once

#include "base/arch/control_flow.h"

struct x86_loop {
	/*
	 * The block through which it is entered and in which each lap starts. NULL if the flow is
	 * irreducible: these blocks form cycles, but with several ways in, so they have no one lap.
	 */
	const struct x86_block *header;
	struct x86_block_list blocks; /* the header first; with those of the loops inside it */
	struct x86_loop *parent;      /* NULL for an outermost loop */
	unsigned depth;		      /* 1 for an outermost loop */
	/*
	 * Something leads into it from where no known edge goes, such as an exception handler or a
	 * case of an unread table. It may then have more blocks, or more ways in, than it shows.
	 */
	bool is_partial;
};

/* Starts zeroed. It points into the control flow, which must outlive it. */
struct x86_loops {
	const struct x86_control_flow *flow;
	struct x86_loop *items; /* each before its parent */
	size_t count;
	struct x86_loop **innermost; /* by block */
	struct x86_block **members;  /* holds the items of all the loops' lists */
	bool gave_up;		     /* the flow is too tangled, so no loops are given */
};

/* Takes time nearly linear in the number of blocks and edges, and does not recurse. */
MUST_CHECK struct error *x86_loops_find(struct x86_loops *loops,
					const struct x86_control_flow *flow);
void x86_loops_clear(struct x86_loops *loops);

/* The innermost loop that holds the instruction. NULL if there is none, or that has no header. */
const struct x86_loop *x86_loop_around(const struct x86_loops *loops, uint64_t address);
/* Whether the block is in the loop, or in one inside it. */
bool x86_loop_holds(const struct x86_loops *loops, const struct x86_loop *loop,
		    const struct x86_block *block);
