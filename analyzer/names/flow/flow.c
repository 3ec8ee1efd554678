#include "analyzer/names/flow/flow.h"

#include "analyzer/names/flow/transfer.h"
#include "base/sorted.h"

enum {
	MOST_SWEEPS = 100, /* real functions settle in under ten */
};

struct deductions {
	size_t count;
	struct deduction *items; /* by address */
};

struct flow_node {
	struct state before;
	bool dirty;
};

struct solver {
	const struct routine *routine;
	struct deduction *deductions;
	struct flow_node *nodes; /* by block */
	struct state dispatch;	 /* at the indirect jumps */
	bool dispatch_changed;
};

static void reach(struct solver *solver, const struct basic_block *block, const struct state *state)
{
	if (!block)
		return;
	struct flow_node *node = &solver->nodes[block - solver->routine->blocks.items];
	node->dirty |= state_join(&node->before, state);
}

/* A jump through a register is a tail call if it follows an epilogue. */
static bool is_dispatch(const struct routine *routine, const struct basic_block *block)
{
	const struct x86_instruction *last = &routine->steps.items[block->end - 1].code;
	if (last->flow != X86_FLOW_JUMP || last->target ||
	    last->memory.addressing == X86_ADDRESS_IMAGE)
		return false;
	for (size_t i = block->first; i < block->end; i++)
		if (routine->steps.items[i].code.written & x86_bit(X86_RSP) &&
		    routine->steps.items[i].code.flow != X86_FLOW_CALL)
			return block == routine->entry;
	return true;
}

static void run_block(struct solver *solver, const struct basic_block *block,
		      const struct flow_node *node)
{
	struct state state = node->before;
	transfer_block(solver->routine, block, &state, solver->deductions);
	reach(solver, block->next, &state);
	reach(solver, block->target, &state);
	if (is_dispatch(solver->routine, block))
		solver->dispatch_changed |= state_join(&solver->dispatch, &state);
}

/* Blocks that nothing is seen to lead to are the cases of a switch, or handle exceptions. */
static void reach_orphans(struct solver *solver, const struct state *state)
{
	VEC_FOREACH(block, &solver->routine->blocks)
		if (!block->has_predecessor && block != solver->routine->entry)
			reach(solver, block, state);
}

static bool sweep(struct solver *solver)
{
	bool busy = false;
	for (size_t i = 0; i < solver->routine->blocks.count; i++) {
		if (!TAKE_OR(solver->nodes[i].dirty, false))
			continue;
		run_block(solver, &solver->routine->blocks.items[i], &solver->nodes[i]);
		busy = true;
	}
	if (TAKE_OR(solver->dispatch_changed, false))
		reach_orphans(solver, &solver->dispatch);
	return busy;
}

static bool settle(struct solver *solver)
{
	for (int i = 0; i < MOST_SWEEPS; i++)
		if (!sweep(solver))
			return true;
	return false;
}

/* The last visit to each block leaves its deductions. */
static bool solve(const struct routine *routine, struct deduction *deductions)
{
	AUTO_FREE struct flow_node *nodes = calloc(routine->blocks.count, sizeof(*nodes));
	if (!arena_check(routine->arena, nodes))
		return false;
	struct solver solver = { routine, deductions, nodes };
	struct state start = state_unknown();
	start.registers[X86_RSP] =
		(struct value){ VALUE_FRAME, .offset = -(int64_t)sizeof(void *) };
	reach(&solver, routine->entry, &start);
	if (!settle(&solver))
		return false;

	/* What is still unreached is run once, so that its ignorance does not spread. */
	for (size_t i = 0; i < routine->blocks.count; i++) {
		struct state state = state_unknown();
		if (!nodes[i].before.reached)
			transfer_block(routine, &routine->blocks.items[i], &state, deductions);
	}
	return true;
}

static struct deductions *analyse(struct debug_info *info, struct elf_file *elf,
				  struct die *function)
{
	struct arena *arena = function->unit->file->arena;
	CLEANUP(routine_clear) struct routine routine = { arena, info, elf, function };
	struct deductions *deductions = ARENA_NEW(arena, struct deductions);
	if (!deductions || !routine_read(&routine))
		return NULL;
	deductions->count = routine.steps.count;
	deductions->items = arena_allocate(arena, deductions->count, sizeof(*deductions->items));
	/* The first run learns what results are used as; the second knows it from their start. */
	for (int run = 0; run < 2; run++)
		if (!deductions->items || !solve(&routine, deductions->items))
			return NULL;
	return deductions;
}

const struct deduction *flow_finding_at(struct debug_info *info, struct elf_file *elf,
					uint64_t address)
{
	struct die *function =
		elf_file_is_x86_64(elf) ? debug_info_function_at(info, address) : NULL;
	if (!die_is(function, DW_TAG_subprogram))
		return NULL;
	if (!TAKE_OR(function->interpreted, true))
		function->meaning = analyse(info, elf, function);
	const struct deductions *deductions = function->meaning;
	size_t before = SORTED_COUNT(i, deductions ? deductions->count : 0,
				     deductions->items[i].address <= address);
	return before && address - deductions->items[before - 1].address < X86_LONGEST_BYTES
		       ? &deductions->items[before - 1]
		       : NULL;
}
