#include "analyzer/names/dwarf/line_program.h"

struct program {
	uint16_t version;
	uint8_t instruction_bytes, line_range, first_special;
	int8_t line_base;
	const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
	bool is_64_bit;
	struct cursor tables, code;
};

static struct program read_header(const struct unit *unit)
{
	const struct attribute *place = die_attribute(&unit->root, DW_AT_stmt_list);
	struct cursor all = sections_read(&unit->file->sections, ".debug_line",
					  place ? place->number : UINT64_MAX);
	uint32_t length = cursor_u32(&all);
	struct program program = { .is_64_bit = length == UINT32_MAX };
	program.code = cursor_slice(&all, program.is_64_bit ? cursor_u64(&all) : length);
	struct cursor *code = &program.code;
	program.version = cursor_u16(code);
	cursor_take(code, program.version >= 5 ? 2 : 0); /* address and segment sizes */
	struct cursor header =
		cursor_slice(code, program.is_64_bit ? cursor_u64(code) : cursor_u32(code));
	program.instruction_bytes = cursor_u8(&header);
	cursor_take(&header, program.version >= 4 ? 2 : 1); /* VLIW operations, default_is_stmt */
	program.line_base = (int8_t)cursor_u8(&header);
	program.line_range = cursor_u8(&header);
	program.first_special = cursor_u8(&header);
	program.operand_counts = cursor_take(&header, program.first_special - UINT64_C(1));
	program.tables = header;
	if (header.failed || !program.line_range)
		cursor_fail(code);
	return program;
}

struct line_file *line_program_files(const struct unit *unit, size_t *count, uint64_t *first)
{
	struct program program = read_header(unit);
	*first = program.version < 5;
	return line_files_read(unit, program.tables, program.version, program.is_64_bit, count);
}

static void advance(const struct program *program, struct line_row *row, uint64_t instructions)
{
	row->address += instructions * program->instruction_bytes;
}

static bool run_extended(struct program *program, struct line_row *row)
{
	struct cursor operands = cursor_slice(&program->code, cursor_uleb(&program->code));
	uint8_t opcode = cursor_u8(&operands);
	if (opcode == DW_LNE_set_address)
		row->address = cursor_u64(&operands);
	return row->ends_sequence = opcode == DW_LNE_end_sequence;
}

/* Says whether the opcode makes a row. */
static bool run_opcode(struct program *program, struct line_row *row)
{
	struct cursor *code = &program->code;
	uint8_t opcode = cursor_u8(code);
	if (opcode >= program->first_special) {
		int special = opcode - program->first_special;
		advance(program, row, special / program->line_range);
		row->line += (uint32_t)(program->line_base + special % program->line_range);
		return true;
	}
	switch (opcode) {
	case 0:
		return run_extended(program, row);
	case DW_LNS_copy:
		return true;
	case DW_LNS_advance_pc:
		advance(program, row, cursor_uleb(code));
		break;
	case DW_LNS_const_add_pc:
		advance(program, row, (UINT8_MAX - program->first_special) / program->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += cursor_u16(code);
		break;
	case DW_LNS_advance_line:
		row->line += (uint32_t)cursor_sleb(code);
		break;
	case DW_LNS_set_file:
		row->file = (uint32_t)cursor_uleb(code);
		break;
	default:
		for (int i = 0; i < program->operand_counts[opcode - 1]; i++)
			cursor_uleb(code);
	}
	return false;
}

void line_program_run(const struct unit *unit, line_rows *rows)
{
	const struct line_row first = { .file = 1, .line = 1 };
	struct program program = read_header(unit);
	for (struct line_row row = first; cursor_left(&program.code);) {
		if (run_opcode(&program, &row) &&
		    !arena_check(unit->file->arena, vec_push(rows, row)))
			return;
		if (row.ends_sequence)
			row = first;
	}
}
