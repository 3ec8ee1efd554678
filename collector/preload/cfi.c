#include "collector/preload/cfi.h"

#include "base/arch/abi.h"
#include "base/cursor.h"

/* DWARF's numbers for pointer encodings, expression operators and instructions. */
enum {
	POINTER_FORMAT = 0x0f,
	POINTER_UDATA4 = 0x03,
	POINTER_SDATA4 = 0x0b,
	POINTER_DATA_RELATIVE = 0x30,

	OP_DEREF = 0x06,
	OP_BREG_BP = 0x70 + DWARF_FRAME_POINTER,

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
	CFA_GNU_ARGS_SIZE = 0x2e,
	CFA_ADVANCE_LOC = 0x40, /* these three hold an operand in their low six bits */
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
};

/* Where a register is saved: one of these, or a negative offset from the CFA. */
enum {
	SAVED_NOWHERE = 0,
	SAVED_AT_BP = 1,
	SAVED_ELSEWHERE = 2,
};

enum {
	REMEMBERED_ROWS = 4,
	SUBSTANTIAL_REGISTERS = 3, /* besides a frame pointer */
};

struct row {
	enum frame_base base;
	int32_t offset;
	int32_t bp, return_address;
	uint32_t saved; /* a bit for each general register that ever was */
};

struct cfi_machine {
	struct row row, initial, remembered[REMEMBERED_ROWS];
	unsigned depth;
	uint64_t code_unit;
	int64_t data_unit;
	int64_t bytes_to_go; /* to the instruction of interest; negative once it is passed */
};

/* Only lengths are ever used, so the sign and the base do not matter. */
static uint64_t read_encoded(struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & POINTER_FORMAT & 7) {
	case 1:
		return cursor_uleb(cursor);
	case 2:
		return cursor_u16(cursor);
	case 3:
		return cursor_u32(cursor);
	default:
		return cursor_u64(cursor);
	}
}

static void set_saved(struct row *row, uint64_t number, int64_t where)
{
	if (number == DWARF_FRAME_POINTER)
		row->bp = (int32_t)where;
	else if (number == DWARF_RETURN_ADDRESS)
		row->return_address = (int32_t)where;
}

static void save_at_offset(struct cfi_machine *machine, uint64_t number, int64_t units)
{
	int64_t offset = units * machine->data_unit;
	machine->row.saved |= number < DWARF_RETURN_ADDRESS ? 1u << number : 0;
	set_saved(&machine->row, number, offset < 0 ? offset : SAVED_ELSEWHERE);
}

static void restore(struct cfi_machine *machine, uint64_t number)
{
	const struct row *initial = &machine->initial;
	set_saved(&machine->row, number,
		  number == DWARF_FRAME_POINTER ? initial->bp : initial->return_address);
}

static enum frame_base base_of(uint64_t number)
{
	return number == DWARF_STACK_POINTER   ? FRAME_SP
	       : number == DWARF_FRAME_POINTER ? FRAME_BP
					       : FRAME_LAST;
}

/* gcc's two expressions for a realigned stack: "rbp + offset", with or without a load. */
static bool read_bp_expression(struct cursor *code, bool loads, int32_t *offset)
{
	struct cursor expression = cursor_slice(code, cursor_uleb(code));
	if (cursor_u8(&expression) != OP_BREG_BP)
		return false;
	*offset = (int32_t)cursor_sleb(&expression);
	return (!loads || cursor_u8(&expression) == OP_DEREF) && !cursor_left(&expression);
}

/* An instruction whose first operand is a register. */
static void run_on_register(struct cfi_machine *machine, uint8_t opcode, struct cursor *code)
{
	struct row *row = &machine->row;
	uint64_t number = cursor_uleb(code);
	int32_t offset;
	switch (opcode) {
	case CFA_OFFSET_EXTENDED:
		save_at_offset(machine, number, (int64_t)cursor_uleb(code));
		break;
	case CFA_OFFSET_EXTENDED_SF:
		save_at_offset(machine, number, cursor_sleb(code));
		break;
	case CFA_RESTORE_EXTENDED:
		restore(machine, number);
		break;
	case CFA_SAME_VALUE:
		set_saved(row, number, SAVED_NOWHERE);
		break;
	case CFA_REGISTER:
		cursor_uleb(code);
		set_saved(row, number, SAVED_ELSEWHERE);
		break;
	case CFA_UNDEFINED:
		set_saved(row, number, SAVED_ELSEWHERE);
		break;
	case CFA_EXPRESSION:
		set_saved(row, number,
			  read_bp_expression(code, false, &offset) && !offset ? SAVED_AT_BP
									      : SAVED_ELSEWHERE);
		break;
	case CFA_DEF_CFA:
		row->base = base_of(number);
		row->offset = (int32_t)cursor_uleb(code);
		break;
	case CFA_DEF_CFA_SF:
		row->base = base_of(number);
		row->offset = (int32_t)(cursor_sleb(code) * machine->data_unit);
		break;
	case CFA_DEF_CFA_REGISTER:
		row->base = base_of(number);
		break;
	default:
		cursor_fail(code);
	}
}

static void advance(struct cfi_machine *machine, uint32_t units)
{
	machine->bytes_to_go -= (int64_t)(units * machine->code_unit);
}

static void run_extended(struct cfi_machine *machine, uint8_t opcode, struct cursor *code)
{
	struct row *row = &machine->row;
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
			machine->remembered[machine->depth++] = *row;
		else
			cursor_fail(code);
		break;
	case CFA_RESTORE_STATE:
		if (machine->depth)
			*row = machine->remembered[--machine->depth];
		else
			cursor_fail(code);
		break;
	case CFA_DEF_CFA_OFFSET:
		row->offset = (int32_t)cursor_uleb(code);
		break;
	case CFA_DEF_CFA_OFFSET_SF:
		row->offset = (int32_t)(cursor_sleb(code) * machine->data_unit);
		break;
	case CFA_DEF_CFA_EXPRESSION:
		row->base =
			read_bp_expression(code, true, &row->offset) ? FRAME_REALIGNED : FRAME_LAST;
		break;
	default:
		run_on_register(machine, opcode, code);
	}
}

static bool run(struct cfi_machine *machine, struct cursor code)
{
	while (cursor_left(&code) && machine->bytes_to_go >= 0) {
		uint8_t opcode = cursor_u8(&code), operand = opcode & 0x3f;
		switch (opcode - operand) {
		case CFA_ADVANCE_LOC:
			advance(machine, operand);
			break;
		case CFA_OFFSET:
			save_at_offset(machine, operand, (int64_t)cursor_uleb(&code));
			break;
		case CFA_RESTORE:
			restore(machine, operand);
			break;
		default:
			run_extended(machine, opcode, &code);
		}
	}
	return !code.failed;
}

/* The body of a CIE or an FDE. */
static struct cursor open_entry(const struct loaded_object *object, const uint8_t *at)
{
	struct loaded_object part = *object;
	bool inside = loader_object_holds(&part, (uintptr_t)at) ||
		      loader_find_object((uintptr_t)at, &part);
	struct cursor rest = cursor_over(at, inside ? part.end - (uintptr_t)at : 0);
	return cursor_slice(&rest, cursor_u32(&rest));
}

/* Runs what a group of functions has in common, and gives the encoding of their addresses. */
static bool run_cie(struct cfi_machine *machine, struct cursor cie, uint8_t *encoding)
{
	cursor_take(&cie, sizeof(uint32_t) + sizeof(uint8_t)); /* id and version */
	const char *augmentation = cursor_string(&cie);
	machine->code_unit = cursor_uleb(&cie);
	machine->data_unit = cursor_sleb(&cie);
	if (cursor_u8(&cie) != DWARF_RETURN_ADDRESS || *augmentation != 'z')
		return false;
	struct cursor data = cursor_slice(&cie, cursor_uleb(&cie));
	while (*++augmentation) {
		if (*augmentation == 'R')
			*encoding = cursor_u8(&data);
		else if (*augmentation == 'P')
			read_encoded(&data, cursor_u8(&data));
		else if (*augmentation == 'L')
			cursor_u8(&data);
		else
			return false; /* 'S' is a signal frame */
	}
	return !data.failed && run(machine, cie);
}

/* The FDE of the last function that starts at or before `address`, by the linker's sorted table. */
static const uint8_t *find_fde(const uint8_t *header, uintptr_t address, uintptr_t *function)
{
	const struct {
		uint8_t version, pointer_encoding, count_encoding, table_encoding;
		int32_t eh_frame;
		uint32_t count;
		struct {
			int32_t function, fde;
		} table[];
	} *index = (const void *)header;
	if (!index || index->version != 1 ||
	    (index->pointer_encoding & POINTER_FORMAT) != POINTER_SDATA4 ||
	    index->count_encoding != POINTER_UDATA4 ||
	    index->table_encoding != (POINTER_DATA_RELATIVE | POINTER_SDATA4))
		return NULL;
	uint32_t low = 0, high = index->count;
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		if ((uintptr_t)header + index->table[middle].function <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;
	*function = (uintptr_t)header + index->table[low - 1].function;
	return header + index->table[low - 1].fde;
}

static struct frame_rule rule_of(const struct row *row)
{
	bool realigned = row->base == FRAME_REALIGNED;
	int64_t offset = realigned ? -(int64_t)row->offset : row->offset;
	int64_t bp_offset = realigned ? 0 : -(int64_t)row->bp;
	int saved = 0;
	for (uint32_t bits = row->saved; bits; bits &= bits - 1)
		saved++;
	struct frame_rule rule = { .base = row->base,
				   .is_substantial =
					   saved - (row->base != FRAME_SP) >= SUBSTANTIAL_REGISTERS,
				   .bp_words = (uint32_t)(bp_offset / 8),
				   .offset_words = (uint32_t)(offset / 8) };
	bool fits = (int64_t)rule.offset_words * 8 == offset &&
		    (int64_t)rule.bp_words * 8 == bp_offset && row->return_address == -8 &&
		    realigned == (row->bp == SAVED_AT_BP);
	return fits ? rule : (struct frame_rule){ FRAME_LAST };
}

struct frame_rule cfi_find_rule(const struct loaded_object *object, uintptr_t return_address)
{
	const struct frame_rule last = { FRAME_LAST };
	uintptr_t call = return_address - 1, function;
	const uint8_t *entry = find_fde(object->eh_frame_hdr, call, &function);
	if (!entry)
		return last;

	struct cursor fde = open_entry(object, entry);
	const uint8_t *cie = fde.at;
	cie -= cursor_u32(&fde);
	struct cfi_machine machine = { .bytes_to_go = (int64_t)(call - function) };
	uint8_t encoding = 0;
	if (fde.failed || !run_cie(&machine, open_entry(object, cie), &encoding))
		return last;
	machine.initial = machine.row;

	read_encoded(&fde, encoding);
	if (call - function >= read_encoded(&fde, encoding))
		return last;
	cursor_take(&fde, cursor_uleb(&fde));
	return run(&machine, fde) ? rule_of(&machine.row) : last;
}
