#include "collector/resolve/frame_step.h"

#include "base/arch/abi.h"

/* DW_OP_*: those of PLT stubs, signal frames, realigned stacks and hand-written code. */
enum {
	OP_DEREF = 0x06,
	OP_CONST1U = 0x08,
	OP_CONST1S = 0x09,
	OP_CONST2U = 0x0a,
	OP_CONST2S = 0x0b,
	OP_CONST4U = 0x0c,
	OP_CONST4S = 0x0d,
	OP_CONSTU = 0x10,
	OP_CONSTS = 0x11,
	OP_DROP = 0x13,
	OP_AND = 0x1a,
	OP_MINUS = 0x1c,
	OP_MUL = 0x1e,
	OP_PLUS = 0x22,
	OP_PLUS_UCONST = 0x23,
	OP_SHL = 0x24,
	OP_GE = 0x2a,
	OP_LIT0 = 0x30,
	OP_LIT31 = 0x4f,
	OP_BREG0 = 0x70,
};

enum {
	MOST_OPERANDS = 8,
	WORD_BYTES = sizeof(uint64_t),
};

/* Its failures show in `code`. */
struct evaluation {
	struct cursor code;
	uint64_t operands[MOST_OPERANDS];
	size_t count;
};

bool stack_copy_read(struct stack_copy *stack, uint64_t address, uint64_t *word)
{
	struct cursor cursor = cursor_over(stack->bytes, stack->size);
	cursor_take(&cursor, address - stack->address);
	*word = cursor_u64(&cursor);
	stack->was_exceeded |= cursor.failed && address >= stack->address;
	return !cursor.failed;
}

static bool read_register(const struct frame_registers *registers, unsigned column, uint64_t *value)
{
	if (column >= CFI_COLUMNS || !(registers->known >> column & 1))
		return false;
	*value = registers->values[column];
	return true;
}

static uint64_t pop(struct evaluation *evaluation)
{
	if (evaluation->count)
		return evaluation->operands[--evaluation->count];
	cursor_fail(&evaluation->code);
	return 0;
}

static uint64_t combine(struct evaluation *evaluation, uint8_t opcode)
{
	uint64_t right = pop(evaluation), left = pop(evaluation);
	switch (opcode) {
	case OP_AND:
		return left & right;
	case OP_MINUS:
		return left - right;
	case OP_MUL:
		return left * right;
	case OP_PLUS:
		return left + right;
	case OP_SHL:
		return left << right % 64;
	case OP_GE:
		return (int64_t)left >= (int64_t)right;
	default:
		cursor_fail(&evaluation->code);
		return 0;
	}
}

/* The value that an operation pushes. */
static uint64_t operate(struct evaluation *evaluation, uint8_t opcode, struct stack_copy *stack,
			const struct frame_registers *registers)
{
	struct cursor *code = &evaluation->code;
	uint64_t value;
	if (opcode >= OP_LIT0 && opcode <= OP_LIT31)
		return opcode - OP_LIT0;
	if (opcode >= OP_BREG0 && read_register(registers, opcode - OP_BREG0, &value))
		return value + (uint64_t)cursor_sleb(code);
	switch (opcode) {
	case OP_DEREF:
		if (!stack_copy_read(stack, pop(evaluation), &value))
			cursor_fail(code);
		return value;
	case OP_CONST1U:
		return cursor_u8(code);
	case OP_CONST1S:
		return (uint64_t)(int8_t)cursor_u8(code);
	case OP_CONST2U:
		return cursor_u16(code);
	case OP_CONST2S:
		return (uint64_t)(int16_t)cursor_u16(code);
	case OP_CONST4U:
		return cursor_u32(code);
	case OP_CONST4S:
		return (uint64_t)(int32_t)cursor_u32(code);
	case OP_CONSTU:
		return cursor_uleb(code);
	case OP_CONSTS:
		return (uint64_t)cursor_sleb(code);
	case OP_PLUS_UCONST:
		value = pop(evaluation);
		return value + cursor_uleb(code);
	default:
		return combine(evaluation, opcode);
	}
}

/* An expression starts with the CFA as its only operand. */
static bool evaluate(struct cursor code, uint64_t cfa, struct stack_copy *stack,
		     const struct frame_registers *registers, uint64_t *result)
{
	struct evaluation evaluation = { code, { cfa }, 1 };
	while (cursor_left(&evaluation.code)) {
		uint8_t opcode = cursor_u8(&evaluation.code);
		if (opcode == OP_DROP) {
			pop(&evaluation);
			continue;
		}
		uint64_t value = operate(&evaluation, opcode, stack, registers);
		if (evaluation.count == MOST_OPERANDS)
			return false;
		evaluation.operands[evaluation.count++] = value;
	}
	*result = pop(&evaluation);
	return !evaluation.code.failed;
}

/* The caller's value of `column`, by its rule. */
static bool apply(const struct cfi_entry *entry, struct cfi_rule rule, unsigned column,
		  uint64_t cfa, struct stack_copy *stack, const struct frame_registers *registers,
		  uint64_t *value)
{
	uint64_t offset = (uint64_t)(int64_t)rule.offset;
	switch (rule.kind) {
	case CFI_UNCHANGED:
		return read_register(registers, column, value);
	case CFI_AT_CFA:
		/* In an epilogue, gcc's rule stays as it was after the register has been popped. */
		if (cfa + offset < stack->address)
			return read_register(registers, column, value);
		return stack_copy_read(stack, cfa + offset, value);
	case CFI_CFA:
		*value = cfa + offset;
		return true;
	case CFI_REGISTER:
		if (!read_register(registers, rule.column, value))
			return false;
		*value += offset;
		return true;
	case CFI_AT_EXPRESSION:
		return evaluate(cfi_expression(entry, rule), cfa, stack, registers, value) &&
		       stack_copy_read(stack, *value, value);
	case CFI_EXPRESSION:
		return evaluate(cfi_expression(entry, rule), cfa, stack, registers, value);
	default:
		return false;
	}
}

bool frame_step_by_row(const struct cfi_entry *entry, const struct cfi_row *row,
		       struct stack_copy *stack, struct frame_registers *registers)
{
	uint64_t cfa;
	if (!apply(entry, row->cfa, CFI_COLUMNS, 0, stack, registers, &cfa))
		return false;
	struct frame_registers caller = *registers;
	for (unsigned column = 0; column < CFI_COLUMNS; column++) {
		struct cfi_rule rule = row->columns[column];
		if (rule.kind == CFI_UNCHANGED)
			continue;
		caller.known |= 1U << column;
		if (!apply(entry, rule, column, cfa, stack, registers, &caller.values[column]))
			caller.known &= ~(1U << column);
	}
	if (row->columns[DWARF_STACK_POINTER].kind == CFI_UNCHANGED)
		caller.values[DWARF_STACK_POINTER] = cfa;
	/* Only a signal handler can lie above what it interrupted, on a stack of its own. */
	uint64_t before = registers->values[DWARF_STACK_POINTER], after;
	if (!(caller.known >> DWARF_RETURN_ADDRESS & 1) ||
	    !read_register(&caller, DWARF_STACK_POINTER, &after) ||
	    (after < before && !entry->is_signal_frame) ||
	    (after == before &&
	     caller.values[DWARF_RETURN_ADDRESS] == registers->values[DWARF_RETURN_ADDRESS]))
		return false;
	*registers = caller;
	return true;
}

bool frame_step_by_pointer(struct stack_copy *stack, struct frame_registers *registers)
{
	uint64_t frame, outer_frame, return_address;
	if (!read_register(registers, DWARF_FRAME_POINTER, &frame) || frame % WORD_BYTES ||
	    frame < registers->values[DWARF_STACK_POINTER] ||
	    !stack_copy_read(stack, frame, &outer_frame) ||
	    !stack_copy_read(stack, frame + WORD_BYTES, &return_address))
		return false;
	registers->values[DWARF_FRAME_POINTER] = outer_frame;
	registers->values[DWARF_STACK_POINTER] = frame + WORD_BYTES + WORD_BYTES;
	registers->values[DWARF_RETURN_ADDRESS] = return_address;
	/* Nothing tells where it saved the other registers. */
	registers->known =
		1U << DWARF_FRAME_POINTER | 1U << DWARF_STACK_POINTER | 1U << DWARF_RETURN_ADDRESS;
	return true;
}

bool frame_step_from_entry(struct stack_copy *stack, struct frame_registers *registers)
{
	uint64_t return_address;
	if (!stack_copy_read(stack, registers->values[DWARF_STACK_POINTER], &return_address))
		return false;
	registers->values[DWARF_STACK_POINTER] += WORD_BYTES;
	registers->values[DWARF_RETURN_ADDRESS] = return_address;
	return true;
}
