#include "base/arch/machine.h"

#include "base/number.h"

bool x86_state_learn(struct x86_state *state, const struct x86_state *more)
{
	bool agree = x86_learn(&state->flags, more->flags);
	for (int reg = 0; reg < X86_REGISTERS; reg++)
		agree &= x86_learn(&state->registers[reg], more->registers[reg]);
	return agree;
}

uint16_t x86_clobbered(const struct x86_instruction *instruction)
{
	bool leaves = instruction->flow == X86_FLOW_CALL || instruction->flow == X86_FLOW_KERNEL;
	return leaves ? ABI_CALLER_SAVED : instruction->written;
}

static struct x86_value register_or_zero(const struct x86_state *state, int reg)
{
	return reg == X86_NO_REGISTER ? x86_known(0) : state->registers[reg];
}

static struct x86_value scaled_index(const struct x86_memory *memory, const struct x86_state *state)
{
	return x86_multiply(register_or_zero(state, memory->index), x86_known(memory->scale));
}

static struct x86_value displaced_base(const struct x86_memory *memory,
				       const struct x86_state *state)
{
	return x86_add(register_or_zero(state, memory->base),
		       x86_known((uint64_t)memory->displacement));
}

static struct x86_value sum_of(const struct x86_memory *memory, const struct x86_state *state)
{
	return x86_add(displaced_base(memory, state), scaled_index(memory, state));
}

/* The element that a string instruction handled last. */
static struct x86_value last_element(const struct x86_memory *memory, const struct x86_state *after)
{
	if (!(after->flags.known & X86_DIRECTION))
		return X86_UNKNOWN;
	int64_t step = after->flags.bits & X86_DIRECTION ? -memory->width : memory->width;
	return x86_subtract(after->registers[memory->base], x86_known((uint64_t)step));
}

struct x86_value x86_address(const struct x86_instruction *instruction,
			     const struct x86_bases *bases, const struct x86_state *before,
			     const struct x86_state *after)
{
	const struct x86_memory *memory = &instruction->memory;
	switch (memory->addressing) {
	case X86_ADDRESS_PLAIN:
		return sum_of(memory, before);
	case X86_ADDRESS_IMAGE:
		return x86_known(bases->image + (uint64_t)memory->displacement);
	case X86_ADDRESS_THREAD:
		return x86_add(bases->thread, sum_of(memory, before));
	case X86_ADDRESS_STACK:
		return sum_of(memory, after);
	case X86_ADDRESS_STRING:
		return last_element(memory, after);
	default:
		return X86_UNKNOWN;
	}
}

static struct x86_value value_of(const struct x86_instruction *instruction,
				 struct x86_operand operand, struct x86_value loaded,
				 const struct x86_state *state)
{
	switch (operand.kind) {
	case X86_OPERAND_REGISTER:
		return x86_zero_extend(state->registers[operand.reg], operand.bytes);
	case X86_OPERAND_IMMEDIATE:
		return x86_known((uint64_t)instruction->immediate);
	case X86_OPERAND_MEMORY:
		return x86_zero_extend(loaded, operand.bytes);
	default:
		return X86_UNKNOWN;
	}
}

bool x86_test_condition(const struct x86_instruction *instruction, struct x86_value flags,
			bool *holds)
{
	/* The conditions come in pairs, a test and its negation: o, b, e, be, s, p, l, le. */
	enum {
		LESS = X86_SIGN | X86_OVERFLOW
	};
	static const uint16_t tested[] = { X86_OVERFLOW, X86_CARRY,  X86_ZERO, X86_CARRY | X86_ZERO,
					   X86_SIGN,	 X86_PARITY, LESS,     LESS | X86_ZERO };
	if (instruction->condition < 0)
		return false;
	uint64_t needed = tested[instruction->condition / 2], set = flags.bits & needed;
	if ((set & LESS) == LESS) /* it is their difference that counts */
		set &= ~(uint64_t)LESS;
	*holds = (set != 0) != (instruction->condition & 1);
	return (flags.known & needed) == needed;
}

static bool operands_are_one(const struct x86_instruction *instruction)
{
	return instruction->source.reg != X86_NO_REGISTER &&
	       instruction->source.reg == instruction->destination.reg;
}

static bool shift_count(const struct x86_instruction *instruction, struct x86_value source,
			unsigned *count)
{
	uint64_t mask = instruction->destination.bytes == 8 ? 63 : 31;
	*count = (unsigned)(source.bits & mask);
	return (source.known & mask) == mask;
}

/* What an operation of two operands gives, before it is cut to the destination's size. */
static struct x86_value combine(const struct x86_instruction *instruction, struct x86_value a,
				struct x86_value b, struct x86_value flags)
{
	unsigned count;
	bool moves;
	switch (instruction->operation) {
	case X86_MOVE:
		return b;
	case X86_MOVE_IF:
		return !x86_test_condition(instruction, flags, &moves) ? X86_UNKNOWN
		       : moves					       ? b
								       : a;
	case X86_MOVE_SIGNED:
		return x86_sign_extend(b, instruction->source.bytes);
	case X86_ADD:
		return x86_add(a, b);
	case X86_SUBTRACT:
	case X86_COMPARE:
		return operands_are_one(instruction) ? x86_known(0) : x86_subtract(a, b);
	case X86_MULTIPLY:
		return x86_multiply(b, x86_known((uint64_t)instruction->immediate));
	case X86_AND:
	case X86_TEST:
		return x86_and(a, b);
	case X86_OR:
		return x86_or(a, b);
	case X86_XOR:
		return operands_are_one(instruction) ? x86_known(0) : x86_xor(a, b);
	case X86_SHIFT_LEFT:
		return shift_count(instruction, b, &count)
			       ? x86_and(x86_move_up(a, count), x86_known(UINT64_MAX << count))
			       : X86_UNKNOWN;
	case X86_SHIFT_RIGHT:
		return shift_count(instruction, b, &count)
			       ? x86_and(x86_move_down(a, count), x86_known(UINT64_MAX >> count))
			       : X86_UNKNOWN;
	default:
		return X86_UNKNOWN;
	}
}

static void set_flag(struct x86_value *flags, uint64_t flag, bool set)
{
	x86_learn(flags, (struct x86_value){ set ? flag : 0, flag });
}

static struct x86_value flags_of(const struct x86_instruction *instruction, struct x86_value a,
				 struct x86_value b, struct x86_value result)
{
	uint64_t mask = x86_mask(instruction->destination.bytes), sign = mask ^ mask >> 1;
	bool whole = (a.known & b.known & mask) == mask;
	uint64_t x = a.bits & mask, y = b.bits & mask, z = result.bits & mask;
	struct x86_value flags = X86_UNKNOWN;
	switch (instruction->operation) {
	case X86_ADD:
		set_flag(&flags, whole ? X86_CARRY : 0, z < x);
		set_flag(&flags, whole ? X86_OVERFLOW : 0, (x ^ z) & (y ^ z) & sign);
		break;
	case X86_SUBTRACT:
	case X86_COMPARE:
		set_flag(&flags, whole ? X86_CARRY : 0, x < y);
		set_flag(&flags, whole ? X86_OVERFLOW : 0, (x ^ y) & (x ^ z) & sign);
		break;
	case X86_AND:
	case X86_OR:
	case X86_XOR:
	case X86_TEST:
		set_flag(&flags, X86_CARRY | X86_OVERFLOW, false);
		break;
	default:
		return X86_UNKNOWN;
	}
	if (z || (result.known & mask) == mask)
		set_flag(&flags, X86_ZERO, !z);
	if (result.known & sign)
		set_flag(&flags, X86_SIGN, z & sign);
	if ((uint8_t)result.known == UINT8_MAX)
		set_flag(&flags, X86_PARITY, !__builtin_parity((uint8_t)z));
	return x86_only(flags, instruction->flags_written);
}

/* The register that takes the result, if the operation is one that we model. */
static int result_register(const struct x86_instruction *instruction)
{
	bool is_written = instruction->written & x86_bit(instruction->destination.reg);
	return instruction->operation != X86_OTHER && is_written ? instruction->destination.reg
								 : X86_NO_REGISTER;
}

/* Writing 32 bits clears the rest of a register; writing 8 or 16 keeps it. */
static uint64_t kept_bits(const struct x86_instruction *instruction)
{
	unsigned bytes = instruction->destination.bytes;
	return bytes < 4 ? ~x86_mask(bytes) : 0;
}

void x86_execute(const struct x86_instruction *instruction, const struct x86_bases *bases,
		 struct x86_value loaded, struct x86_state *state)
{
	struct x86_value a = value_of(instruction, instruction->destination, loaded, state);
	struct x86_value b = value_of(instruction, instruction->source, loaded, state);
	struct x86_value result = instruction->operation == X86_LEA
					  ? x86_address(instruction, bases, state, state)
					  : combine(instruction, a, b, state->flags);
	int target = result_register(instruction);
	struct x86_value old = register_or_zero(state, target), stack = state->registers[X86_RSP];

	for (unsigned left = x86_clobbered(instruction); left; left &= left - 1)
		state->registers[__builtin_ctz(left)] = X86_UNKNOWN;
	if (instruction->stack_change)
		state->registers[X86_RSP] =
			x86_add(stack, x86_known((uint64_t)instruction->stack_change));
	if (target != X86_NO_REGISTER) {
		uint64_t kept = kept_bits(instruction);
		state->registers[target] =
			x86_only(x86_zero_extend(result, instruction->destination.bytes), ~kept);
		x86_learn(&state->registers[target], x86_only(old, kept));
	}
	state->flags = x86_only(state->flags, ~(uint64_t)instruction->flags_written);
	x86_learn(&state->flags, flags_of(instruction, a, b, result));
}

static void learn_register(struct x86_state *state, int reg, struct x86_value value, unsigned bytes)
{
	if (reg != X86_NO_REGISTER)
		x86_learn(&state->registers[reg], x86_only(value, x86_mask(bytes)));
}

static void undo_lea(const struct x86_instruction *instruction, struct x86_value result,
		     struct x86_state *before)
{
	const struct x86_memory *memory = &instruction->memory;
	if (memory->addressing != X86_ADDRESS_PLAIN)
		return;
	struct x86_value base = x86_subtract(result, scaled_index(memory, before));
	learn_register(before, memory->base,
		       x86_subtract(base, x86_known((uint64_t)memory->displacement)), 8);
	if (memory->index == X86_NO_REGISTER)
		return;
	struct x86_value scaled = x86_subtract(result, displaced_base(memory, before));
	learn_register(before, memory->index, x86_move_down(scaled, __builtin_ctz(memory->scale)),
		       8);
}

/* What the destination held before an operation that changed it in place. */
static struct x86_value invert(const struct x86_instruction *instruction, struct x86_value result,
			       struct x86_value source)
{
	unsigned count;
	switch (instruction->operation) {
	case X86_ADD:
		return x86_subtract(result, source);
	case X86_SUBTRACT:
		return x86_add(result, source);
	case X86_XOR:
		return x86_xor(result, source);
	case X86_AND:
		return x86_only(result, source.bits);
	case X86_SHIFT_LEFT:
		return shift_count(instruction, source, &count) ? x86_move_down(result, count)
								: X86_UNKNOWN;
	case X86_SHIFT_RIGHT:
		return shift_count(instruction, source, &count) ? x86_move_up(result, count)
								: X86_UNKNOWN;
	default:
		return X86_UNKNOWN;
	}
}

void x86_undo(const struct x86_instruction *instruction, const struct x86_state *after,
	      struct x86_state *before)
{
	uint16_t clobbered = x86_clobbered(instruction);
	for (int reg = 0; reg < X86_REGISTERS; reg++)
		if (!(clobbered & x86_bit(reg)))
			x86_learn(&before->registers[reg], after->registers[reg]);
	x86_learn(&before->flags, x86_only(after->flags, ~(uint64_t)instruction->flags_written));
	if (instruction->stack_change)
		learn_register(before, X86_RSP,
			       x86_subtract(after->registers[X86_RSP],
					    x86_known((uint64_t)instruction->stack_change)),
			       8);

	int target = result_register(instruction);
	if (target == X86_NO_REGISTER)
		return;
	struct x86_operand source = instruction->source;
	unsigned bytes = instruction->destination.bytes;
	struct x86_value result = x86_only(after->registers[target], x86_mask(bytes));
	learn_register(before, target, x86_only(after->registers[target], kept_bits(instruction)),
		       8);
	if (instruction->operation == X86_MOVE || instruction->operation == X86_MOVE_SIGNED)
		learn_register(before, source.reg, result, MIN(source.bytes, bytes));
	else if (instruction->operation == X86_LEA)
		undo_lea(instruction, result, before);
	else
		learn_register(before, target,
			       invert(instruction, result,
				      value_of(instruction, source, X86_UNKNOWN, before)),
			       bytes);
}

bool x86_may_lead_to(const struct x86_instruction *instruction, struct x86_value flags,
		     uint64_t next)
{
	bool taken;
	return instruction->flow != X86_FLOW_BRANCH ||
	       instruction->target == x86_next_address(instruction) ||
	       !x86_test_condition(instruction, flags, &taken) ||
	       taken == (next == instruction->target);
}
