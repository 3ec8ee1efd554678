#include "collector/recover/chase.h"

enum {
	MOST_VISITS = 512,
	MOST_LAP_STEPS = 128,
};

/* Where the loaded value, or something computed from it, is held. */
struct holders {
	uint16_t registers;
	bool flags;
	struct x86_memory
		slot; /* the variable that it was last stored in, if `addressing` is set */
};

struct visit {
	uint64_t address;
	struct holders holders; /* before the instruction */
	int parent;		/* -1 for the first */
};

typedef VEC(struct visit) visit_list;

static bool is_variable(const struct x86_memory *memory)
{
	return memory->addressing == X86_ADDRESS_IMAGE ||
	       (memory->addressing == X86_ADDRESS_PLAIN && memory->index == X86_NO_REGISTER &&
		(memory->base == ABI_STACK_POINTER || memory->base == ABI_FRAME_POINTER));
}

static bool stores_variable(const struct x86_instruction *step)
{
	return step->operation == X86_MOVE && step->source.kind == X86_OPERAND_REGISTER &&
	       step->memory.writes && is_variable(&step->memory);
}

/* An unrolled loop has several copies of its load, perhaps with other registers. */
static bool is_like(const struct x86_instruction *step, const struct x86_instruction *load)
{
	return step->operation == load->operation && step->memory.reads &&
	       step->memory.addressing == load->memory.addressing &&
	       step->memory.displacement == load->memory.displacement &&
	       step->memory.scale == load->memory.scale && step->memory.width == load->memory.width;
}

static bool chases(const struct x86_instruction *step, const struct x86_instruction *load,
		   const struct holders *holders)
{
	return is_like(step, load) && (x86_address_registers(&step->memory) & holders->registers);
}

static struct holders pass_on(const struct x86_instruction *step,
			      const struct x86_instruction *load, struct holders holders)
{
	bool is_slot = holders.slot.addressing && x86_same_operand(&step->memory, &holders.slot);
	bool takes_value = step->memory.reads ? is_slot || chases(step, load, &holders)
					      : (step->read & holders.registers) != 0;
	if (step->flags_written)
		holders.flags = takes_value;
	if (step->operation == X86_MOVE_IF)
		takes_value |= (step->written & holders.registers) != 0;
	if (stores_variable(step) && (x86_bit(step->source.reg) & holders.registers))
		holders.slot = step->memory;
	else if (is_slot && step->memory.writes)
		holders.slot = (struct x86_memory){ 0 };
	holders.registers &= (uint16_t)~x86_clobbered(step);
	if (takes_value && step->operation != X86_OTHER)
		holders.registers |= x86_bit(step->destination.reg) & step->written;
	return holders;
}

static struct error *enqueue(visit_list *visits, struct visit next)
{
	if (visits->count == MOST_VISITS ||
	    (!next.holders.registers && !next.holders.slot.addressing))
		return NULL;
	VEC_FOREACH(seen, visits)
		if (seen->address == next.address &&
		    seen->holders.registers == next.holders.registers &&
		    x86_same_operand(&seen->holders.slot, &next.holders.slot))
			return NULL;
	TRY_ALLOC(vec_push(visits, next));
	return NULL;
}

/* The steps that led to a visit, cut after the first that chases. */
static struct error *trace_lap(const struct x86_function *function,
			       const struct x86_instruction *load, const visit_list *visits,
			       int last, instruction_list *lap)
{
	for (int at = last; at >= 0; at = visits->items[at].parent) {
		struct x86_instruction step;
		x86_function_decode(function, visits->items[at].address, &step);
		if (chases(&step, load, &visits->items[at].holders))
			lap->count = 0;
		/* A test of the value guards its use; other branches may go as they like. */
		if (step.flow == X86_FLOW_BRANCH && !visits->items[at].holders.flags)
			step.condition = -1;
		TRY_ALLOC(vec_insert(lap, 0, step));
	}
	if (lap->count > MOST_LAP_STEPS)
		vec_free(lap);
	return NULL;
}

struct error *chase_find_lap(const struct x86_function *function,
			     const struct x86_instruction *load, instruction_list *lap)
{
	uint16_t loaded = x86_bit(load->destination.reg);
	if ((load->operation != X86_MOVE && load->operation != X86_MOVE_SIGNED) ||
	    !(loaded & x86_address_registers(&load->memory)))
		return NULL;

	AUTO_VEC visit_list visits = { 0 };
	TRY(enqueue(&visits, (struct visit){ x86_next_address(load), { loaded }, -1 }));
	for (int at = 0; at < (int)visits.count; at++) {
		struct visit visit = visits.items[at];
		struct x86_instruction step;
		if (!x86_function_decode(function, visit.address, &step))
			continue;
		if (visit.address == load->address && chases(&step, load, &visit.holders))
			return trace_lap(function, load, &visits, at, lap);
		if (visit.address == load->address)
			continue;
		struct holders holders = pass_on(&step, load, visit.holders);
		if (x86_flow_runs_on(step.flow))
			TRY(enqueue(&visits,
				    (struct visit){ x86_next_address(&step), holders, at }));
		if (step.target && step.flow != X86_FLOW_CALL)
			TRY(enqueue(&visits, (struct visit){ step.target, holders, at }));
	}
	return NULL;
}

/* What the latest store before `load` put in the variable that it reads. */
static struct x86_value stored_value(const struct x86_instruction *steps, size_t load,
				     const struct x86_value *stored)
{
	for (size_t i = load; i-- > 0;)
		if (steps[i].memory.writes &&
		    x86_same_operand(&steps[i].memory, &steps[load].memory))
			return stored[i];
	return X86_UNKNOWN;
}

struct x86_value chase_run_lap(const instruction_list *lap, const struct x86_bases *bases,
			       struct x86_state state)
{
	const struct x86_instruction *steps = lap->items;
	struct x86_value stored[MOST_LAP_STEPS];
	for (size_t i = 0; i + 1 < lap->count; i++) {
		stored[i] = stores_variable(&steps[i]) ? state.registers[steps[i].source.reg]
						       : X86_UNKNOWN;
		if (!x86_may_lead_to(&steps[i], state.flags, steps[i + 1].address))
			return X86_UNKNOWN;
		/* In `p = less ? p->left : p->right` either will do. */
		if (steps[i].operation == X86_MOVE_IF &&
		    !x86_test_condition(&steps[i], state.flags, &(bool){ false }))
			continue;
		x86_execute(&steps[i], bases,
			    steps[i].memory.reads ? stored_value(steps, i, stored) : X86_UNKNOWN,
			    &state);
	}
	return x86_address(&steps[lap->count - 1], bases, &state, &state);
}
