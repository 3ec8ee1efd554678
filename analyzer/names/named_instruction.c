#include "analyzer/names/named_instruction.h"

#include "analyzer/names/dwarf/library.h"
#include "analyzer/names/dwarf/lines.h"
#include "analyzer/names/flow/flow.h"
#include "analyzer/names/fold.h"
#include "analyzer/names/named_instruction.sql.h"
#include "analyzer/names/object.h"
#include "analyzer/names/types/downcast.h"
#include "analyzer/names/wrapper.h"
#include "base/elf/demangle.h"
#include "base/progress.h"
#include "base/text.h"

static const struct die *function_around(const struct die *scope)
{
	while (scope && scope->tag != DW_TAG_subprogram && scope->tag != DW_TAG_inlined_subroutine)
		scope = scope->parent;
	return scope;
}

static const struct die *inlined_into(const struct die *function)
{
	return die_is(function, DW_TAG_inlined_subroutine) ? function_around(function->parent)
							   : NULL;
}

void instruction_name_code(struct naming *naming, struct named_instruction *instruction,
			   uint64_t address)
{
	struct binary *binary = instruction->module->binary;
	const struct die *function = function_around(debug_info_scope_at(binary->debug, address));
	size_t count = 1;
	for (const struct die *outer = function; (outer = inlined_into(outer));)
		count++;
	struct source_frame *frames = arena_allocate(&naming->arena, count, sizeof(*frames));
	if (!frames)
		return;
	struct unit *unit = debug_info_unit_at(binary->debug, address);
	struct source_line place = unit ? lines_at(unit, address) : (struct source_line){ 0 };
	for (size_t i = 0; i < count; i++, function = inlined_into(function)) {
		frames[i] = (struct source_frame){ die_function_name(function), place.file,
						   place.line, function };
		if (i + 1 < count)
			place = lines_called(function);
	}
	/* DWARF may call a lambda only "operator()". Its symbol says more. */
	struct source_frame *outermost = &frames[count - 1];
	const struct elf_symbol *symbol = binary_symbol_at(binary, ELF_FUNCTION, address);
	if (symbol && (!outermost->function || is_mangled(symbol->name)))
		outermost->function = demangle(&naming->arena, symbol->name);
	const struct fold *fold = instruction->fold = fold_at(naming, binary, address);
	if (fold && fold->one_source)
		outermost->function = fold->name;
	else if (fold)
		*outermost = (struct source_frame){ fold->name, .die = outermost->die };
	instruction->frames = fold ? outermost : frames;
	instruction->frame_count = fold ? 1 : count;
}

static struct object *local_object(struct naming *naming, const struct named_module *module,
				   const struct die *variable)
{
	const struct die *declaration = die_with(variable, DW_AT_name);
	const struct type *type = type_of_value(variable);
	if (!die_name(variable) || !type)
		return NULL;
	struct object model = {
		.identity =
			arena_format(&naming->arena, "local:%s:%llx:%llx", module->binary->identity,
				     (unsigned long long)declaration->unit->signature,
				     (unsigned long long)declaration->offset),
		.kind = "stack",
		.name = die_name(variable),
		.variable = die_name(variable),
		.module = module->path,
		.size = type->size,
	};
	struct object *object = object_intern(naming, model);
	if (object && !object->typing.declared)
		object_describe(naming, object, variable);
	return object;
}

static struct layout *linkage_layout(struct naming *naming, enum linkage linkage)
{
	static const char *const names[] = {
		[LINKAGE_RETURN_ADDRESS] = "(return address)",
		[LINKAGE_SAVED_REGISTER] = "(saved register)",
	};
	return linkage ? layout_of_name(&naming->layouts, names[linkage]) : NULL;
}

const struct source_frame *instruction_frame_of(const struct named_instruction *instruction,
						const struct die *entry)
{
	const struct die *function = function_around(entry);
	for (size_t i = 0; function && i < instruction->frame_count; i++)
		if (instruction->frames[i].die == function)
			return &instruction->frames[i];
	return NULL;
}

bool instruction_precedes(const struct named_instruction *instruction, const struct die *variable)
{
	const struct source_frame *frame = die_is(variable, DW_TAG_variable)
						   ? instruction_frame_of(instruction, variable)
						   : NULL;
	if (!frame)
		return false;
	struct source_line declared = lines_declared(variable);
	return frame->line && frame->line < declared.line && text_equal(frame->file, declared.file);
}

static void name_data(struct naming *naming, struct named_instruction *instruction,
		      const struct deduction *deduction)
{
	instruction->deduction = deduction;
	instruction->stack_layout = linkage_layout(naming, deduction->linkage);
	if (instruction->fold || instruction_precedes(instruction, deduction->local))
		return;
	if (deduction->local) {
		instruction->local = local_object(naming, instruction->module, deduction->local);
		instruction->local_offset = deduction->local_offset;
	}
	struct type *type = deduction->type;
	if (deduction->overrun)
		type = downcast_of(instruction->frames->die, deduction->overrun, deduction->offset);
	struct layout *layout = layout_of(&naming->layouts, type);
	struct field *field = layout_field_at(layout, deduction->offset);
	/* An access to a hole shows that the pointer was taken for the wrong type. */
	if (layout && (field || !layout->field_count)) {
		instruction->type = type;
		instruction->layout = layout;
		instruction->field = field;
	}
}

static void name(struct naming *naming, struct named_instruction *instruction, const char *role)
{
	struct binary *binary = module_binary(naming, instruction->module);
	uint64_t bias;
	if (!binary || !elf_file_text_bias(binary->elf, instruction->address, &bias))
		return;
	instruction->address += bias;
	/* A return address may already belong to the next line, or the next function. */
	instruction_name_code(naming, instruction,
			      instruction->address - text_equal(role, "return"));
	const struct deduction *deduction =
		text_equal(role, "return")
			? NULL
			: flow_finding_at(binary->debug, binary->elf, instruction->address);
	if (!deduction || deduction->address != instruction->address)
		return;
	if (text_equal(role, "access"))
		name_data(naming, instruction, deduction);
	else if (deduction->follows_call) /* the timer caught the return, in an unknown function */
		instruction->stack_layout = linkage_layout(naming, LINKAGE_RETURN_ADDRESS);
}

static void name_jitted(struct naming *naming, struct named_instruction *instruction,
			const char *function)
{
	struct source_frame frame = { arena_text(&naming->arena, function) };
	instruction->frames =
		arena_copy(&naming->arena, &frame, 1, sizeof(frame)) ?: instruction->frames;
	instruction->frame_count = 1;
}

struct error *instructions_name(struct naming *naming)
{
	static const struct source_frame unknown;
	int64_t total;
	TRY(db_integer(naming->db, &total, sql_count_instructions));
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_instructions));
	while (db_next(&rows)) {
		progress_count(map_count(&naming->instructions), (uint64_t)total);
		int64_t id = db_int(&rows, "id");
		struct named_instruction *instruction =
			map_insert(&naming->instructions, &id, NULL);
		TRY_ALLOC(instruction);
		*instruction = (struct named_instruction){
			.id = id,
			.ip = (uint64_t)db_int(&rows, "ip"),
			.module = naming_find(&naming->modules, &rows, "module_id"),
			.address = (uint64_t)db_int(&rows, "offset"),
			.frames = &unknown,
			.frame_count = 1,
			.has_rough_addresses = db_int(&rows, "has_rough_addresses"),
		};
		if (!db_is_null(&rows, "offset"))
			name(naming, instruction, db_text(&rows, "role"));
		if (!db_is_null(&rows, "jit_name"))
			name_jitted(naming, instruction, db_text(&rows, "jit_name"));
	}
	return db_rows_error(&rows);
}

void instruction_forget_type(struct named_instruction *instruction)
{
	instruction->type = NULL;
	instruction->layout = NULL;
	instruction->field = NULL;
}

void instruction_forget_if_folded(struct naming *naming, struct named_instruction *instruction)
{
	if (instruction->fold || !instruction->frames->die ||
	    !fold_at(naming, instruction->module->binary, instruction->address))
		return;
	instruction_name_code(naming, instruction, instruction->address);
	instruction_forget_type(instruction);
	instruction->local = NULL;
}

/* A file says more than a name does: the program may specialise a template of the library. */
const struct source_frame *instruction_own_frame(const struct named_instruction *instruction)
{
	if ((int64_t)instruction->ip < 0 || wrapper_is_system_module(instruction->module))
		return NULL;
	const struct source_frame *frame = instruction->frames;
	for (; frame < instruction->frames + instruction->frame_count; frame++)
		if (!(frame->file ? library_has_file(frame->file)
				  : library_has_function(frame->function)))
			return frame;
	return NULL;
}

struct error *instructions_store(struct naming *naming)
{
	MAP_FOREACH(struct named_instruction, instruction, &naming->instructions) {
		const struct source_frame *frame = instruction->frames;
		const struct source_frame *found = instruction_own_frame(instruction);
		struct source_frame own = found ? *found : (struct source_frame){ 0 };
		TRY(db_run(naming->db, sql_add_instruction_name, DB_INT(instruction->id),
			   DB_TEXT(frame->function), DB_TEXT(frame->file), DB_ID(frame->line),
			   ID_OF(instruction->layout), ID_OF(instruction->field),
			   DB_TEXT(own.function), DB_TEXT(own.file), DB_ID(own.line),
			   DB_INT(!found), DB_TEXT(die_language_name(own.die ?: frame->die))));
		for (const struct union_use *use = instruction->unions; use; use = use->next)
			TRY(db_run(naming->db, sql_add_union_member, DB_INT(instruction->id),
				   DB_INT(use->whole->id), DB_INT(use->member->id)));
		for (size_t depth = 1; depth < instruction->frame_count; depth++)
			TRY(db_run(naming->db, sql_add_inlined_caller, DB_INT(instruction->id),
				   DB_INT(depth), DB_TEXT(frame[depth].function),
				   DB_TEXT(frame[depth].file), DB_ID(frame[depth].line)));
	}
	return NULL;
}
