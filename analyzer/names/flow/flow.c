#include "analyzer/names/flow/flow.h"

#include "analyzer/names/flow/locals.h"
#include "analyzer/names/flow/loop_steps.h"
#include "analyzer/names/flow/transfer.h"
#include "base/sorted.h"

enum {
	MOST_SWEEPS = 100, /* real functions settle in under ten */
};

struct deductions {
	size_t count;
	struct deduction *items; /* by address */
	struct trail trail;
};

struct flow_node {
	struct state before;
	bool dirty;
};

struct solver {
	const struct routine *routine;
	struct deduction *deductions;
	struct block_trail *trails; /* by block */
	struct flow_node *nodes;    /* by block */
	struct state dispatch;	    /* at the indirect jumps */
	bool dispatch_changed;
};

static void reach(struct solver *solver, const struct x86_block *block, struct state *state)
{
	struct flow_node *node = &solver->nodes[x86_block_index(&solver->routine->flow, block)];
	const struct routine *routine = solver->routine;
	const struct routine_block *steps = &routine->blocks[node - solver->nodes];
	if (steps->first < steps->end) {
		struct moment start = { routine, steps, routine_step(routine, steps->first),
					state };
		node->dirty |= locals_keep_states_apart(&start, &node->before);
	}
	node->dirty |= state_join(&node->before, state);
}

/* A jump through a register is a tail call if it follows an epilogue. */
static bool is_dispatch(const struct routine *routine, size_t index)
{
	const struct routine_block *block = &routine->blocks[index];
	if (block->first == block->end)
		return false;
	const struct x86_instruction *last = routine_step(routine, block->end - 1);
	if (last->flow != X86_FLOW_JUMP || last->target ||
	    last->memory.addressing == X86_ADDRESS_IMAGE)
		return false;
	for (const struct x86_instruction *step = routine_step(routine, block->first); step < last;
	     step++)
		if (step->written & x86_bit(ABI_STACK_POINTER) && step->flow != X86_FLOW_CALL)
			return index == x86_block_index(&routine->flow, routine->flow.entry);
	return true;
}

static void run_block(struct solver *solver, size_t index)
{
	const struct routine *routine = solver->routine;
	struct state state = solver->nodes[index].before;
	transfer_block(routine, &routine->blocks[index], &state, solver->deductions,
		       &solver->trails[index]);
	VEC_FOREACH(next, &routine->flow.blocks.items[index].successors)
		reach(solver, *next, &state);
	if (is_dispatch(routine, index))
		solver->dispatch_changed |= state_join(&solver->dispatch, &state);
}

/* Blocks that nothing is seen to lead to are cases of an unread table, or handle exceptions. */
static void reach_orphans(struct solver *solver, struct state *state)
{
	const struct x86_control_flow *flow = &solver->routine->flow;
	VEC_FOREACH(block, &flow->blocks)
		if (!block->predecessors.count && !block->is_padding && block != flow->entry)
			reach(solver, block, state);
}

static bool sweep(struct solver *solver)
{
	bool busy = false;
	for (size_t i = 0; i < solver->routine->flow.blocks.count; i++) {
		if (!TAKE_OR(solver->nodes[i].dirty, false))
			continue;
		run_block(solver, i);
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

/* A large result is written where a hidden first argument points, unless it was optimised away. */
static struct type *hidden_result(const struct routine *routine)
{
	struct type *result = type_of_value(routine->function);
	VEC_FOREACH(binding, &routine->bindings)
		if (binding->location.base == X86_RDI && binding->lo == routine->code.entry &&
		    binding->variable->tag == DW_TAG_formal_parameter)
			return NULL;
	return type_is_record(result) && result->size > FLOW_LARGEST_RESULT_BYTES ? result : NULL;
}

static struct state state_at_entry(const struct routine *routine)
{
	struct state state = state_unknown();
	state.registers[X86_RSP] =
		(struct value){ VALUE_FRAME, .offset = -(int64_t)sizeof(void *) };
	state.registers[X86_RDI] = value_pointer(hidden_result(routine), 0);
	for (int reg = 0; reg < X86_REGISTERS; reg++)
		if (ABI_ARGUMENTS & x86_bit(reg))
			state.registers[reg].root =
				(struct root){ .kind = ROOT_ARGUMENT, .reg = (int8_t)reg };
	return state;
}

/* The last visit to each block leaves its deductions. */
static bool solve(const struct routine *routine, struct deduction *deductions,
		  struct block_trail *trails)
{
	AUTO_FREE struct flow_node *nodes = calloc(routine->flow.blocks.count, sizeof(*nodes));
	if (!arena_check(routine->arena, nodes))
		return false;
	struct solver solver = { routine, deductions, trails, nodes };
	struct state start = state_at_entry(routine);
	reach(&solver, routine->flow.entry, &start);
	if (!settle(&solver))
		return false;

	/* What is still unreached is run once, so that its ignorance does not spread. */
	for (size_t i = 0; i < routine->flow.blocks.count; i++) {
		struct state state = state_unknown();
		if (!nodes[i].before.reached)
			transfer_block(routine, &routine->blocks[i], &state, deductions,
				       &trails[i]);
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
	deductions->count = routine.code.instructions.count;
	deductions->items = arena_allocate(arena, deductions->count, sizeof(*deductions->items));
	AUTO_FREE struct block_trail *trails = calloc(routine.flow.blocks.count, sizeof(*trails));
	if (!deductions->items || !arena_check(arena, trails))
		return NULL;
	/* The first run learns what results are used as; the second knows it from their start. */
	bool solved = true;
	for (int run = 0; solved && run < 2; run++)
		solved = solve(&routine, deductions->items, trails);
	deductions->trail = tracker_finish(&routine, trails);
	loop_steps_deduce(&routine, deductions->items);
	return solved ? deductions : NULL;
}

static const struct deductions *deductions_of(struct debug_info *info, struct elf_file *elf,
					      struct die *function)
{
	if (!elf_file_is_x86_64(elf) || !die_is(function, DW_TAG_subprogram))
		return NULL;
	if (!TAKE_OR(function->interpreted, true))
		function->meaning = analyse(info, elf, function);
	return function->meaning;
}

const struct trail *flow_trail_of(struct debug_info *info, struct elf_file *elf,
				  struct die *function)
{
	const struct deductions *deductions = deductions_of(info, elf, function);
	return deductions ? &deductions->trail : NULL;
}

const struct deduction *flow_findings_in(struct debug_info *info, struct elf_file *elf,
					 struct die *function, size_t *count)
{
	const struct deductions *deductions = deductions_of(info, elf, function);
	*count = deductions ? deductions->count : 0;
	return deductions ? deductions->items : NULL;
}

const struct deduction *flow_finding_at(struct debug_info *info, struct elf_file *elf,
					uint64_t address)
{
	size_t count;
	const struct deduction *all =
		flow_findings_in(info, elf, debug_info_function_at(info, address), &count);
	size_t before = SORTED_COUNT(i, count, all[i].address <= address);
	return before && address - all[before - 1].address < X86_LONGEST_BYTES ? &all[before - 1]
									       : NULL;
}
