#include "analyzer/names/flow/loop_steps.h"

#include "analyzer/names/flow/linear.h"

static bool is_own_successor(const struct x86_block *block)
{
	VEC_FOREACH(next, &block->successors)
		if (*next == block)
			return true;
	return false;
}

/* The registers at the start and at the end of one turn. */
struct turn {
	struct linear start, end;
};

/* Adds `scale` times what one turn adds to the term. False if that is no constant. */
static bool add_step(const struct turn *turn, const struct linear_term *term, int64_t scale,
		     int64_t *step)
{
	for (int i = 0; i < X86_REGISTERS; i++) {
		const struct linear_term *next = &turn->end.registers[i];
		if (turn->start.registers[i].original != term->original)
			continue;
		int64_t bytes;
		return next->original == term->original && next->factor == 1 &&
		       !__builtin_mul_overflow(next->offset * term->factor, scale, &bytes) &&
		       !__builtin_add_overflow(*step, bytes, step);
	}
	return false;
}

static uint32_t step_of(const struct turn *turn, const struct linear *now,
			const struct x86_memory *memory)
{
	int64_t step = 0;
	if (memory->addressing != X86_ADDRESS_PLAIN || memory->width <= 1 ||
	    (memory->base >= 0 && !add_step(turn, &now->registers[memory->base], 1, &step)) ||
	    (memory->index >= 0 &&
	     !add_step(turn, &now->registers[memory->index], memory->scale, &step)))
		return 0;
	return step >= -INT32_MAX && step <= INT32_MAX ? (uint32_t)llabs(step) : 0;
}

static void deduce_in(const struct routine *routine, const struct routine_block *block,
		      struct deduction *deductions)
{
	struct state state = state_unknown();
	struct linear now = { 0 };
	linear_start(&now, &state);
	struct turn turn = { now, now };
	for (size_t i = block->first; i < block->end; i++)
		linear_follow(&turn.end, routine_step(routine, i), &state);
	for (size_t i = block->first; i < block->end; i++) {
		deductions[i].loop_step = step_of(&turn, &now, &routine_step(routine, i)->memory);
		linear_follow(&now, routine_step(routine, i), &state);
	}
}

void loop_steps_deduce(const struct routine *routine, struct deduction *deductions)
{
	for (size_t i = 0; i < routine->flow.code_blocks; i++)
		if (is_own_successor(&routine->flow.blocks.items[i]))
			deduce_in(routine, &routine->blocks[i], deductions);
}
