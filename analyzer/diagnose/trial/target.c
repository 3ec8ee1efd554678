/*
 * A capture holds only the stacks that were sampled or large, and other arguments bring others. So
 * each is cut after its site, or where it parts from the last stack of another object.
 */
#include "analyzer/diagnose/trial/target.h"

#include <assert.h>
#include <stdio.h>

#include "analyzer/diagnose/trial/target.sql.h"
#include "base/number.h"

/* Each build once, however many recordings have it. */
struct known_module {
	struct fix_module module;
	uint32_t number; /* in the target; 0 if it is not needed */
};

struct module_row {
	int64_t id;
	uint32_t known; /* counts from 1 */
};

/* Until it joins the target, its codes have the numbers of known modules. */
struct known_stack {
	struct fix_stack stack;
	size_t needed; /* frames; 0 for another object's stack */
};

struct target_reader {
	struct db *db;
	struct fix_target *target;
	struct map rows;
	VEC(struct known_module) modules;
	VEC(struct known_stack) stacks;
};

static void reader_clear(struct target_reader *reader)
{
	VEC_FOREACH(known, &reader->modules)
		free(known->module.path);
	vec_free(&reader->modules);
	vec_free(&reader->stacks);
	map_clear(&reader->rows);
}

static struct error *read_module(struct target_reader *reader, const struct db_rows *row)
{
	struct fix_build build = { .size = db_int(row, "size"),
				   .mtime_ns = db_int(row, "mtime_ns") };
	snprintf(build.id, sizeof(build.id), "%s", db_text(row, "build_id") ?: "");
	size_t index = 0;
	while (index < reader->modules.count &&
	       !fix_build_equal(&reader->modules.items[index].module.build, &build))
		index++;
	if (index == reader->modules.count) {
		TRY_ALLOC(vec_push(&reader->modules, (struct known_module){ { build } }));
		TRY_ALLOC(reader->modules.items[index].module.path =
				  strdup(db_text(row, "path") ?: ""));
	}
	struct module_row *entry = map_insert(&reader->rows, &(int64_t){ db_int(row, "id") }, NULL);
	TRY_ALLOC(entry);
	entry->known = (uint32_t)index + 1;
	return NULL;
}

/* 0 for none. */
static uint32_t module_of(const struct target_reader *reader, const struct db_rows *row)
{
	const struct module_row *entry =
		map_find(&reader->rows, &(int64_t){ db_int(row, "module_id") });
	return entry ? entry->known : 0;
}

static struct known_module *module_at(const struct target_reader *reader, uint32_t known)
{
	assert(reader->modules.items && known - 1 < reader->modules.count);
	return &reader->modules.items[known - 1];
}

static struct error *number_module(struct target_reader *reader, uint32_t known, uint32_t *number)
{
	struct known_module *it = module_at(reader, known);
	struct fix_target *target = reader->target;
	if (!it->number && target->modules.count == FIX_MODULE_LIMIT)
		return error_new("it is allocated through more than %d libraries",
				 FIX_MODULE_LIMIT);
	if (!it->number) {
		TRY_ALLOC(vec_push(&target->modules, (struct fix_module){ it->module.build }));
		it->number = (uint32_t)target->modules.count;
		TRY_ALLOC(target->modules.items[it->number - 1].path = strdup(it->module.path));
	}
	*number = it->number;
	return NULL;
}

static struct error *read_program(struct target_reader *reader, const struct db_rows *row)
{
	uint32_t known = module_of(reader, row);
	if (!known)
		return NULL;
	const struct fix_module *module = &module_at(reader, known)->module;
	struct fix_target *target = reader->target;
	TRY_ALLOC(vec_push(&target->programs, (struct fix_module){ module->build }));
	TRY_ALLOC(target->programs.items[target->programs.count - 1].path = strdup(module->path));
	return NULL;
}

static struct error *read_global(struct target_reader *reader, const struct db_rows *row)
{
	struct fix_global global = { 0, (uint64_t)db_int(row, "text_offset"), db_int(row, "base"),
				     (uint64_t)db_int(row, "size") };
	if (!module_of(reader, row))
		return NULL;
	TRY(number_module(reader, module_of(reader, row), &global.module));
	VEC_FOREACH(other, &reader->target->globals)
		if (other->module == global.module && other->offset == global.offset)
			return NULL;
	if (reader->target->globals.count == FIX_GLOBAL_LIMIT)
		return error_new("at most %d globals can be fixed at once", FIX_GLOBAL_LIMIT);
	TRY_ALLOC(vec_push(&reader->target->globals, global));
	return NULL;
}

/* It ends before generated code, which has no lasting address. */
static struct error *read_stack(struct target_reader *reader, const struct db_rows *row)
{
	struct known_stack known = { { .size = (uint64_t)db_int(row, "size"),
				       .is_spared = db_int(row, "is_spared") } };
	size_t depth = 0;
	for (int64_t id = db_int(row, "frame_id"); id && depth < FIX_STACK_DEPTH;) {
		AUTO_ROWS struct db_rows frame = { 0 };
		TRY(db_query(reader->db, &frame, sql_frame, DB_INT(id),
			     DB_INT(db_int(row, "object_id"))));
		if (!db_next(&frame) || !module_of(reader, &frame) ||
		    (uint64_t)db_int(&frame, "offset") >> FIX_OFFSET_BITS) {
			TRY(db_rows_error(&frame));
			break;
		}
		known.stack.codes[depth++] =
			fix_code(module_of(reader, &frame), (uint64_t)db_int(&frame, "offset"));
		if (!known.needed && db_int(&frame, "is_site") && !db_int(row, "is_divided"))
			known.needed = depth;
		id = db_int(&frame, "caller_id");
	}
	if (!known.needed && !db_is_null(row, "object_id"))
		known.needed = depth;
	TRY_ALLOC(!depth || vec_push(&reader->stacks, known));
	return NULL;
}

static struct error *read_rows(struct target_reader *reader, const char *sql,
			       struct error *(*read)(struct target_reader *,
						     const struct db_rows *))
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(reader->db, &rows, sql));
	while (db_next(&rows))
		TRY(read(reader, &rows));
	return db_rows_error(&rows);
}

/* In their order, the other object's stack that is most like this one is the nearest. */
static void tell_from(struct known_stack *it, const struct known_stack **other)
{
	size_t alike = 0;
	while (*other && alike + 1 < FIX_STACK_DEPTH && it->stack.codes[alike + 1] &&
	       it->stack.codes[alike] == (*other)->stack.codes[alike])
		alike++;
	if (!it->needed || it->stack.is_spared)
		*other = it;
	if (it->needed)
		it->needed = MAX(it->needed, alike + 1);
}

static struct error *add_stack(struct target_reader *reader, const struct known_stack *known)
{
	struct fix_stack stack = { .size = known->stack.size, .is_spared = known->stack.is_spared };
	for (size_t i = 0; i < known->needed; i++) {
		uint64_t code = known->stack.codes[i];
		uint32_t number;
		TRY(number_module(reader, (uint32_t)(code >> FIX_OFFSET_BITS), &number));
		stack.codes[i] = fix_code(number, code % (UINT64_C(1) << FIX_OFFSET_BITS));
	}
	TRY_ALLOC(vec_push(&reader->target->stacks, stack));
	return NULL;
}

static struct error *cut_stacks(struct target_reader *reader)
{
	vec_sort(&reader->stacks, fix_stack_compare);
	const struct known_stack *before = NULL, *after = NULL;
	for (size_t i = 0, count = reader->stacks.count; i < count; i++) {
		tell_from(&reader->stacks.items[i], &before);
		tell_from(&reader->stacks.items[count - 1 - i], &after);
	}
	VEC_FOREACH(known, &reader->stacks)
		if (known->needed)
			TRY(add_stack(reader, known));
	vec_sort(&reader->target->stacks, fix_stack_compare);
	return NULL;
}

struct error *target_read(struct report *report, const fixables *objects, struct fix_target *target)
{
	CLEANUP(reader_clear)
	struct target_reader reader = { report->db, target, MAP_OF(struct module_row, id) };
	TRY(db_exec(report->db, sql_start_choosing));
	VEC_FOREACH(object, objects)
		TRY(db_run(report->db, sql_choose_object, DB_INT(object->id)));
	TRY(db_exec(report->db, sql_find_origins));
	TRY(read_rows(&reader, sql_modules, read_module));
	TRY(read_rows(&reader, sql_programs, read_program));
	TRY(read_rows(&reader, sql_globals, read_global));
	TRY(read_rows(&reader, sql_stacks, read_stack));
	TRY(cut_stacks(&reader));
	return target->stacks.count || target->globals.count
		       ? NULL
		       : error_new(
				 "it is allocated by generated code, which cannot be found again");
}
