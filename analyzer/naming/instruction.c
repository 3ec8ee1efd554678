#include "analyzer/naming/instruction.h"

#include "analyzer/naming/demangle.h"
#include "analyzer/naming/instruction.sql.h"
#include "base/text.h"

static void name_code(struct naming *naming, struct instruction *instruction, const char *role)
{
	struct binary *binary = module_binary(naming, instruction->module);
	uint64_t bias;
	if (!binary || !elf_file_text_bias(binary->elf, instruction->address, &bias))
		return;
	instruction->address += bias;
	/* A return address may already belong to the next line, or the next function. */
	uint64_t address = instruction->address - text_equal(role, "return");
	const struct elf_symbol *symbol = binary_symbol_at(binary, ELF_FUNCTION, address);
	struct source_frame *frame = symbol ? ARENA_NEW(&naming->arena, struct source_frame) : NULL;
	if (frame) {
		frame->function = demangle(&naming->arena, symbol->name);
		instruction->frames = frame;
	}
}

struct error *instructions_name(struct naming *naming)
{
	static const struct source_frame unknown;
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_instructions));
	while (db_next(&rows)) {
		int64_t id = db_int(&rows, 0);
		struct instruction *instruction = map_insert(&naming->instructions, &id, NULL);
		TRY_ALLOC(instruction);
		*instruction = (struct instruction){
			.id = id,
			.ip = (uint64_t)db_int(&rows, 1),
			.module = naming_find(&naming->modules, &rows, 2),
			.address = (uint64_t)db_int(&rows, 3),
			.frames = &unknown,
			.frame_count = 1,
		};
		if (!db_is_null(&rows, 3))
			name_code(naming, instruction, db_text(&rows, 4));
	}
	return db_rows_error(&rows);
}

struct error *instructions_store(struct naming *naming)
{
	MAP_FOREACH(struct instruction, instruction, &naming->instructions) {
		const struct source_frame *frame = instruction->frames;
		TRY(db_run(naming->db, sql_add_instruction_name, DB_INT(instruction->id),
			   DB_TEXT(frame->function), DB_TEXT(frame->file), DB_ID(frame->line),
			   DB_NULL, DB_NULL, DB_NULL, DB_NULL));
	}
	return NULL;
}
