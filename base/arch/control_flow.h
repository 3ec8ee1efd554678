/*
 * A function's basic blocks and the edges between them. loops.h finds the loops among these.
 *
 * An edge is only made where the code or a jump table shows one, so some are missing: those to
 * exception handlers, and those of an indirect jump whose table was not found. Their targets show
 * as blocks that the entry does not reach. A call is taken to return unless it is known not to.
 */
#pragma once

#include "base/arch/function.h"
#include "base/elf/elf_file.h"

struct x86_block_list {
	struct x86_block **items; /* each block once */
	size_t count;
};

/*
 * A jump table is a block too, without instructions and with addresses of 0. It comes between the
 * jumps that use it and its cases, so that n handlers of an interpreter make 2n edges, not n x n.
 */
struct x86_block {
	uint64_t address, end;
	uint64_t last; /* the address of its last instruction */
	struct x86_block_list predecessors, successors;
	bool is_padding; /* nops that nothing reaches; it has no edges */
};

/* Starts zeroed. */
struct x86_control_flow {
	VEC(struct x86_block) blocks; /* those with instructions by address, then the tables */
	size_t code_blocks;	      /* how many have instructions */
	struct x86_block *entry;      /* NULL if the function's is not known */
	struct x86_block **edges;     /* holds the items of all lists */
	size_t edge_count;
};

/*
 * Takes time n log n in the size of the function, which must be indexed. With `elf`, it first adds
 * to the function its jump tables and the calls that never return; so build only once from each.
 */
MUST_CHECK struct error *x86_control_flow_build(struct x86_control_flow *flow,
						struct x86_function *function,
						struct elf_file *elf);
void x86_control_flow_clear(struct x86_control_flow *flow);

/* The block that holds `address`, or NULL. */
struct x86_block *x86_block_at(const struct x86_control_flow *flow, uint64_t address);

static inline size_t x86_block_index(const struct x86_control_flow *flow,
				     const struct x86_block *block)
{
	return (size_t)(block - flow->blocks.items);
}
