#include "collector/recover/lap_flow.h"

#include <assert.h>

/* Values are held in places: the registers, the flags, and what the lap writes in the frame. */
enum {
	FLAGS_PLACE = X86_REGISTERS,
	FIRST_SLOT_PLACE,
	PLACES = FIRST_SLOT_PLACE + LAP_FLOW_MOST_STEPS,
	/* In the first two, what is computed afresh in each lap stops counting as changing. */
	ROUNDS = 3,
};

struct held {
	uint64_t loads; /* the steps whose loads it comes from */
	bool changes;
};

struct follower {
	const instruction_list *lap;
	uint64_t own_reads; /* of the frame, or of thread-local variables */
	struct held places[PLACES];
	struct lap_flow flow;
};

bool lap_flow_is_in_frame(const struct x86_memory *memory)
{
	/* Optimised code keeps any pointer in rbp, but a frame lies below it. */
	return memory->addressing == X86_ADDRESS_PLAIN && memory->index == X86_NO_REGISTER &&
	       (memory->base == ABI_STACK_POINTER ||
		(memory->base == ABI_FRAME_POINTER && memory->displacement < 0));
}

/* The place of the operand, if the lap writes it in the frame; else NULL. */
static struct held *slot_of(struct follower *follower, const struct x86_memory *memory)
{
	for (size_t i = 0; lap_flow_is_in_frame(memory) && i < follower->lap->count; i++) {
		const struct x86_instruction *step = &follower->lap->items[i];
		if (step->memory.writes && !step->locked && x86_same_operand(&step->memory, memory))
			return &follower->places[FIRST_SLOT_PLACE + i];
	}
	return NULL;
}

static struct held mix(struct held a, struct held b)
{
	return (struct held){ a.loads | b.loads, a.changes || b.changes };
}

static struct held held_in(const struct follower *follower, uint16_t registers)
{
	struct held held = { 0 };
	for (int reg = 0; reg < X86_REGISTERS; reg++)
		if (registers & x86_bit(reg))
			held = mix(held, follower->places[reg]);
	return held;
}

/* What the step takes from the registers and flags, apart from an address. */
static struct held operands_of(const struct follower *follower, const struct x86_instruction *step)
{
	if (step->operation == X86_XOR && step->source.kind == X86_OPERAND_REGISTER &&
	    step->source.reg == step->destination.reg)
		return (struct held){ 0 };
	uint16_t addresses = x86_accesses_memory(step) ? x86_address_registers(&step->memory) : 0;
	struct held held = held_in(follower, step->read & (uint16_t)~addresses);
	bool from_nowhere =
		step->operation == X86_OTHER && step->written && !step->read && !step->memory.reads;
	/* That is setcc if it is quick, and otherwise a clock or the like. */
	if (step->condition >= 0 || (from_nowhere && step->quick))
		return mix(held, follower->places[FLAGS_PLACE]);
	held.changes |= from_nowhere;
	return held;
}

static void note_branch(struct follower *follower, struct held condition, uint64_t bit)
{
	follower->flow.tested |= condition.loads;
	if (condition.changes || !condition.loads)
		return;
	follower->flow.polls |= condition.loads;
	follower->flow.tests |= bit;
}

static void follow_step(struct follower *follower, const struct x86_instruction *step, uint64_t bit)
{
	struct lap_flow *flow = &follower->flow;
	struct held result = operands_of(follower, step), address = { 0 };
	struct held *slot = slot_of(follower, &step->memory);
	if (step->synchronising == X86_CLAIMS) {
		flow->retries |=
			step->operation != X86_EXCHANGE && (result.loads & ~follower->own_reads);
		result = (struct held){ 0 };
	}
	if (x86_accesses_memory(step))
		address = held_in(follower, x86_address_registers(&step->memory));
	flow->pointers |= address.loads;
	if (step->memory.reads)
		result = mix(result, slot ? *slot : (struct held){ bit, address.changes });
	if (step->memory.reads && !slot)
		flow->reads |= bit;
	if (step->flow == X86_FLOW_BRANCH)
		note_branch(follower, result, bit);
	if (address.changes || (result.changes && (step->written || step->memory.writes)))
		flow->changes |= bit;

	for (int reg = 0; reg < X86_REGISTERS; reg++)
		if (step->written & x86_bit(reg))
			follower->places[reg] = result;
	if (step->flags_written)
		follower->places[FLAGS_PLACE] = result;
	if (slot && step->memory.writes)
		*slot = result;
}

struct lap_flow lap_flow_follow(const instruction_list *lap)
{
	assert(lap->count <= LAP_FLOW_MOST_STEPS);
	struct follower follower = { lap };
	for (size_t i = 0; i < lap->count; i++) {
		const struct x86_instruction *step = &lap->items[i];
		for (int reg = 0; reg < X86_REGISTERS; reg++)
			follower.places[reg].changes |= (step->written & x86_bit(reg)) != 0;
		follower.places[FIRST_SLOT_PLACE + i].changes = true;
		if (step->memory.reads && (lap_flow_is_in_frame(&step->memory) ||
					   step->memory.addressing == X86_ADDRESS_THREAD))
			follower.own_reads |= UINT64_C(1) << i;
	}
	for (int round = 0; round < ROUNDS; round++) {
		follower.flow = (struct lap_flow){ 0 };
		for (size_t i = 0; i < lap->count; i++)
			follow_step(&follower, &lap->items[i], UINT64_C(1) << i);
	}
	struct lap_flow *flow = &follower.flow;
	flow->polls &= ~flow->pointers;
	/* Beside other memory, the thread's own variables only hold the value that it waits for. */
	flow->polls = flow->polls & ~follower.own_reads ?: flow->polls;
	return *flow;
}
