/*
 * Runs the block on made-up numbers, with every unknown given a number of its own. Two addresses
 * that come out equal are then equal whatever the real numbers, however each was computed.
 */
#include "collector/decode/write_back.h"

#include "base/number.h"
#include "base/x86/machine.h"

static struct x86_value scramble(uint64_t seed)
{
	seed = (seed + 1) * 0x9e3779b97f4a7c15;
	return x86_known((seed ^ seed >> 29) * 0xbf58476d1ce4e5b9);
}

static void invent_unknowns(struct x86_state *state, size_t at)
{
	for (int reg = 0; reg < X86_REGISTERS; reg++)
		x86_learn(&state->registers[reg], scramble(at * X86_REGISTERS + (size_t)reg));
}

bool write_back_follows(const uint8_t *code, size_t size)
{
	const struct x86_bases bases = { scramble(UINT32_MAX).bits, scramble(INT32_MAX) };
	struct x86_state state = { 0 }, unknown = { 0 };
	struct x86_value first = X86_UNKNOWN;
	struct x86_instruction step;
	size = MIN(size, WRITE_BACK_REACH_BYTES);
	for (size_t at = 0; x86_decode(code + at, size - at, at, &step); at += step.length) {
		invent_unknowns(&state, at);
		struct x86_value address = x86_address(&step, &bases, &state, &unknown);
		bool is_known = x86_is_known(address);
		if (step.flow != X86_FLOW_NEXT)
			return false;
		if (!at && (!step.memory.reads || step.memory.writes || !is_known))
			return false;
		if (!at)
			first = address;
		else if (step.memory.writes && is_known && address.bits == first.bits)
			return true;
		x86_execute(&step, &bases, is_known ? scramble(address.bits) : X86_UNKNOWN, &state);
	}
	return false;
}
