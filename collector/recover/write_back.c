/*
 * Runs the block on made-up numbers, with every unknown given a number of its own. Two addresses
 * that come out equal are then equal whatever the real numbers, however each was computed.
 */
#include "collector/recover/write_back.h"

#include "base/arch/machine.h"
#include "base/number.h"

static struct x86_value scramble(uint64_t seed)
{
	seed = (seed + 1) * 0x9e3779b97f4a7c15;
	return x86_known((seed ^ seed >> 29) * 0xbf58476d1ce4e5b9);
}

/* Returns the address that the step accessed. */
static struct x86_value pretend(const struct x86_instruction *step, struct x86_state *state)
{
	const struct x86_bases bases = { scramble(UINT32_MAX).bits, scramble(INT32_MAX) };
	for (uint64_t reg = 0; reg < X86_REGISTERS; reg++)
		x86_learn(&state->registers[reg], scramble(step->address * X86_REGISTERS + reg));
	struct x86_value address = x86_address(step, &bases, state, &(struct x86_state){ 0 });
	x86_execute(step, &bases, x86_is_known(address) ? scramble(address.bits) : X86_UNKNOWN,
		    state);
	return address;
}

bool write_back_follows(const struct x86_instruction *steps, size_t count, const uint8_t *code,
			size_t size)
{
	struct x86_instruction step = steps[count - 1];
	if (!step.memory.reads || step.memory.writes || step.flow != X86_FLOW_NEXT)
		return false;
	struct x86_state state = { 0 };
	struct x86_value loaded_from = X86_UNKNOWN;
	for (size_t i = 0; i < count; i++)
		loaded_from = pretend(&steps[i], &state);

	size = x86_is_known(loaded_from) ? MIN(size, WRITE_BACK_REACH_BYTES) : 0;
	for (size_t at = 0; x86_decode(code + at, size - at, x86_next_address(&step), &step) &&
			    step.flow == X86_FLOW_NEXT;
	     at += step.length) {
		struct x86_value address = pretend(&step, &state);
		if (step.memory.writes && x86_is_known(address) && address.bits == loaded_from.bits)
			return true;
	}
	return false;
}
