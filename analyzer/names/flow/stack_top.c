#include "analyzer/names/flow/stack_top.h"

/* The register that a probing loop runs the stack pointer down to, or X86_NO_REGISTER. */
static int probe_limit(const struct x86_instruction *code)
{
	if (code->operation != X86_COMPARE)
		return X86_NO_REGISTER;
	if (code->destination.reg == X86_RSP)
		return code->source.reg;
	return code->source.reg == X86_RSP ? code->destination.reg : X86_NO_REGISTER;
}

bool stack_top_is_probe(const struct moment *moment)
{
	const struct routine_block *block = moment->block;
	return moment->code->memory.base == X86_RSP && block->end - block->first > 2 &&
	       probe_limit(routine_step(moment->routine, block->end - 2)) != X86_NO_REGISTER;
}

/* What was worked out from the old top may now point below it, where no variable is described. */
static void lose_pointer(struct value *value, struct value old, bool is_base)
{
	if (value_is_frame(old) && value->base == old.base &&
	    (value->stride || (value->offset == old.offset && !is_base)))
		*value = VALUE_UNKNOWN;
}

static void lose_top(struct state *state, struct value old)
{
	state->registers[X86_RSP] = VALUE_UNKNOWN;
	/* Variables are found from rbp from now on, or from rbx in a realigned frame. */
	for (int i = 0; i < X86_REGISTERS; i++)
		lose_pointer(&state->registers[i], old,
			     i == X86_RBP || (i == X86_RBX && old.base == VALUE_ALIGNED_FRAME));
	for (size_t i = 0; i < state->slot_count; i++)
		lose_pointer(&state->slots[i].value, old, false);
}

void stack_top_follow(const struct moment *moment, struct value old)
{
	struct value *registers = moment->state->registers;
	int limit = probe_limit(moment->code);
	if (limit != X86_NO_REGISTER)
		registers[X86_RSP] = registers[limit];
	else if (!(moment->code->written & x86_bit(X86_RSP)))
		return;
	/* Only the prologue's alignment starts a frame that variables are in. */
	bool is_realigned = moment->code->operation == X86_AND && old.base != VALUE_FRAME;
	if (!value_is_frame(registers[X86_RSP]) || registers[X86_RSP].stride || is_realigned)
		lose_top(moment->state, old);
}
