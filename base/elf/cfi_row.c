/* Runs an entry's program, which builds the rules up instruction by instruction. */
#include "base/elf/cfi.h"

/* DW_CFA_* */
enum {
	CFA_NOP = 0x00,
	CFA_ADVANCE_LOC1 = 0x02,
	CFA_ADVANCE_LOC2 = 0x03,
	CFA_ADVANCE_LOC4 = 0x04,
	CFA_OFFSET_EXTENDED = 0x05,
	CFA_RESTORE_EXTENDED = 0x06,
	CFA_UNDEFINED = 0x07,
	CFA_SAME_VALUE = 0x08,
	CFA_REGISTER = 0x09,
	CFA_REMEMBER_STATE = 0x0a,
	CFA_RESTORE_STATE = 0x0b,
	CFA_DEF_CFA = 0x0c,
	CFA_DEF_CFA_REGISTER = 0x0d,
	CFA_DEF_CFA_OFFSET = 0x0e,
	CFA_DEF_CFA_EXPRESSION = 0x0f,
	CFA_EXPRESSION = 0x10,
	CFA_OFFSET_EXTENDED_SF = 0x11,
	CFA_DEF_CFA_SF = 0x12,
	CFA_DEF_CFA_OFFSET_SF = 0x13,
	CFA_VAL_OFFSET = 0x14,
	CFA_VAL_OFFSET_SF = 0x15,
	CFA_VAL_EXPRESSION = 0x16,
	CFA_GNU_ARGS_SIZE = 0x2e,
	CFA_ADVANCE_LOC = 0x40, /* these three hold an operand in their low six bits */
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
};

enum {
	REMEMBERED_ROWS = 4
};

struct cfi_machine {
	const struct cfi_entry *entry;
	struct cursor code;
	struct cfi_row *row, initial, remembered[REMEMBERED_ROWS];
	unsigned depth;
	uint64_t bytes_to_go; /* to the instruction of interest */
	bool has_passed_it;
};

static int32_t narrow(struct cfi_machine *machine, uint64_t offset)
{
	if ((int64_t)offset != (int32_t)offset)
		cursor_fail(&machine->code);
	return (int32_t)offset;
}

/* An offset that is stored in the entry's unit. */
static int32_t read_scaled(struct cfi_machine *machine, bool is_signed)
{
	struct cursor *code = &machine->code;
	uint64_t units = is_signed ? (uint64_t)cursor_sleb(code) : cursor_uleb(code);
	return narrow(machine, units * (uint64_t)machine->entry->data_unit);
}

/* Steps over an expression. The rule keeps its place, counted from the entry's own program. */
static struct cfi_rule read_expression(struct cfi_machine *machine, enum cfi_rule_kind kind)
{
	uint64_t place = (uint64_t)(machine->code.at - machine->entry->program.at);
	cursor_take(&machine->code, cursor_uleb(&machine->code));
	return (struct cfi_rule){ kind, .offset = narrow(machine, place) };
}

struct cursor cfi_expression(const struct cfi_entry *entry, struct cfi_rule rule)
{
	struct cursor rest = rule.offset < 0 ? entry->common_program : entry->program;
	cursor_take(&rest, (uint64_t)(entry->program.at - rest.at + rule.offset));
	return cursor_slice(&rest, cursor_uleb(&rest));
}

static struct cfi_rule in_register(uint64_t column, int32_t offset)
{
	return (struct cfi_rule){ column < CFI_COLUMNS ? CFI_REGISTER : CFI_UNDEFINED,
				  (uint8_t)column, offset };
}

/* The rule that an instruction gives to a column. */
static struct cfi_rule read_rule(struct cfi_machine *machine, uint8_t opcode, uint64_t column)
{
	switch (opcode) {
	case CFA_OFFSET_EXTENDED:
	case CFA_OFFSET_EXTENDED_SF:
		return (struct cfi_rule){
			CFI_AT_CFA, .offset = read_scaled(machine, opcode == CFA_OFFSET_EXTENDED_SF)
		};
	case CFA_VAL_OFFSET:
	case CFA_VAL_OFFSET_SF:
		return (struct cfi_rule){ CFI_CFA, .offset = read_scaled(
							   machine, opcode == CFA_VAL_OFFSET_SF) };
	case CFA_RESTORE_EXTENDED:
		return machine->initial.columns[column % CFI_COLUMNS];
	case CFA_SAME_VALUE:
		return (struct cfi_rule){ CFI_UNCHANGED };
	case CFA_REGISTER:
		return in_register(cursor_uleb(&machine->code), 0);
	case CFA_EXPRESSION:
		return read_expression(machine, CFI_AT_EXPRESSION);
	case CFA_VAL_EXPRESSION:
		return read_expression(machine, CFI_EXPRESSION);
	default:
		if (opcode != CFA_UNDEFINED)
			cursor_fail(&machine->code);
		return (struct cfi_rule){ CFI_UNDEFINED };
	}
}

static void set_column(struct cfi_machine *machine, uint8_t opcode, uint64_t column)
{
	struct cfi_rule rule = read_rule(machine, opcode, column);
	if (column >= CFI_COLUMNS)
		return;
	machine->row->columns[column] = rule;
	machine->row->ever_saved |= rule.kind == CFI_AT_CFA ? 1U << column : 0;
}

static void advance(struct cfi_machine *machine, uint32_t units)
{
	machine->has_passed_it = __builtin_sub_overflow(
		machine->bytes_to_go, units * machine->entry->code_unit, &machine->bytes_to_go);
}

static void run_extended(struct cfi_machine *machine, uint8_t opcode)
{
	struct cursor *code = &machine->code;
	struct cfi_rule *cfa = &machine->row->cfa;
	switch (opcode) {
	case CFA_NOP:
		break;
	case CFA_GNU_ARGS_SIZE:
		cursor_uleb(code);
		break;
	case CFA_ADVANCE_LOC1:
		advance(machine, cursor_u8(code));
		break;
	case CFA_ADVANCE_LOC2:
		advance(machine, cursor_u16(code));
		break;
	case CFA_ADVANCE_LOC4:
		advance(machine, cursor_u32(code));
		break;
	case CFA_REMEMBER_STATE:
		if (machine->depth < REMEMBERED_ROWS)
			machine->remembered[machine->depth++] = *machine->row;
		else
			cursor_fail(code);
		break;
	case CFA_RESTORE_STATE:
		if (machine->depth)
			*machine->row = machine->remembered[--machine->depth];
		else
			cursor_fail(code);
		break;
	case CFA_DEF_CFA:
	case CFA_DEF_CFA_SF:
		*cfa = in_register(cursor_uleb(code), 0);
		cfa->offset = opcode == CFA_DEF_CFA ? narrow(machine, cursor_uleb(code))
						    : read_scaled(machine, true);
		break;
	case CFA_DEF_CFA_REGISTER:
		*cfa = in_register(cursor_uleb(code), cfa->offset);
		break;
	case CFA_DEF_CFA_OFFSET:
	case CFA_DEF_CFA_OFFSET_SF:
		cfa->kind = cfa->kind == CFI_REGISTER ? CFI_REGISTER : CFI_UNDEFINED;
		cfa->offset = opcode == CFA_DEF_CFA_OFFSET ? narrow(machine, cursor_uleb(code))
							   : read_scaled(machine, true);
		break;
	case CFA_DEF_CFA_EXPRESSION:
		*cfa = read_expression(machine, CFI_EXPRESSION);
		break;
	default:
		set_column(machine, opcode, cursor_uleb(code));
	}
}

static bool run(struct cfi_machine *machine, struct cursor program)
{
	machine->code = program;
	while (cursor_left(&machine->code) && !machine->has_passed_it) {
		uint8_t opcode = cursor_u8(&machine->code), operand = opcode & 0x3f;
		switch (opcode - operand) {
		case CFA_ADVANCE_LOC:
			advance(machine, operand);
			break;
		case CFA_OFFSET:
			set_column(machine, CFA_OFFSET_EXTENDED, operand);
			break;
		case CFA_RESTORE:
			set_column(machine, CFA_RESTORE_EXTENDED, operand);
			break;
		default:
			run_extended(machine, opcode);
		}
	}
	return !machine->code.failed;
}

bool cfi_find_row(const struct cfi_entry *entry, uint64_t address, struct cfi_row *row)
{
	*row = (struct cfi_row){ .cfa.kind = CFI_UNDEFINED };
	struct cfi_machine machine = { entry, .row = row, .bytes_to_go = address - entry->start };
	if (address < entry->start || address >= entry->end ||
	    entry->return_column != CFI_COLUMNS - 1 || !run(&machine, entry->common_program))
		return false;
	machine.initial = *row;
	return run(&machine, entry->program);
}
