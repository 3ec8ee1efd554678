#include "analyzer/present/stacks.h"

#include "analyzer/present/stacks.sql.h"
#include "analyzer/query/spread.h"
#include "base/arena.h"

/* More than the kernel records by default. It also ends the loops of a damaged capture. */
enum {
	MOST_FRAMES = 1024
};

struct exported_frame {
	int64_t id, caller_id;
	const struct code *code;
};

struct stack_walk {
	struct db *db;
	struct map codes, frames;
	struct arena texts;
	struct exported_stack stack;
};

static void walk_clear(struct stack_walk *walk)
{
	MAP_FOREACH(struct code, code, &walk->codes)
		vec_free(&code->lines);
	arena_clear(&walk->texts);
	map_clear(&walk->codes);
	map_clear(&walk->frames);
	vec_free(&walk->stack.codes);
}

static struct error *read_code(struct stack_walk *walk, struct code *code)
{
	struct arena *texts = &walk->texts;
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(walk->db, &rows, sql_instruction, DB_INT(code->id)));
	while (db_next(&rows)) {
		if (!code->lines.count) {
			code->ip = db_int(&rows, "ip");
			code->module = arena_text(texts, db_text(&rows, "module"));
			code->build_id = arena_text(texts, db_text(&rows, "build_id"));
		}
		struct code_line line = {
			.function = arena_text(texts, db_text(&rows, "function")),
			.file = arena_text(texts, db_text(&rows, "file")),
			.line = db_int(&rows, "line"),
		};
		TRY_ALLOC(!texts->failed && vec_push(&code->lines, line));
	}
	return db_rows_error(&rows);
}

static struct error *find_code(struct stack_walk *walk, int64_t id, const struct code **out)
{
	bool added;
	struct code *code = map_insert(&walk->codes, &id, &added);
	TRY_ALLOC(*out = code);
	return added ? read_code(walk, code) : NULL;
}

static struct error *find_frame(struct stack_walk *walk, int64_t id,
				const struct exported_frame **out)
{
	bool added;
	struct exported_frame *frame = map_insert(&walk->frames, &id, &added);
	TRY_ALLOC(*out = frame);
	if (!added)
		return NULL;
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(walk->db, &rows, sql_frame, DB_INT(id)));
	if (!db_next(&rows))
		return db_rows_error(&rows);
	frame->caller_id = db_int(&rows, "caller_id");
	return find_code(walk, db_int(&rows, "instruction_id"), &frame->code);
}

static struct error *gather_codes(struct stack_walk *walk, int64_t instruction_id, int64_t frame_id)
{
	struct exported_stack *stack = &walk->stack;
	stack->codes.count = 0;
	if (instruction_id) {
		const struct code *code;
		TRY(find_code(walk, instruction_id, &code));
		TRY_ALLOC(vec_push(&stack->codes, code));
	}
	while (frame_id && stack->codes.count < MOST_FRAMES) {
		const struct exported_frame *frame;
		TRY(find_frame(walk, frame_id, &frame));
		TRY_ALLOC(!frame->code || vec_push(&stack->codes, frame->code));
		frame_id = frame->caller_id;
	}
	return NULL;
}

static struct error *visit_sums(struct db *db, stack_visitor *visit, void *context)
{
	CLEANUP(walk_clear)
	struct stack_walk walk = {
		.db = db,
		.codes = MAP_OF(struct code, id),
		.frames = MAP_OF(struct exported_frame, id),
	};
	struct exported_stack *stack = &walk.stack;
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_stacks));
	while (db_next(&rows)) {
		stack->samples = db_int(&rows, "samples");
		stack->cost = db_real(&rows, "cost");
		stack->variance = db_real(&rows, "variance");
		stack->store_cost = db_real(&rows, "store_cost");
		stack->object_id = db_int(&rows, "object_id");
		TRY(gather_codes(&walk, db_int(&rows, "instruction_id"),
				 db_int(&rows, "frame_id")));
		stack->host = db_text(&rows, "host");
		stack->comm = db_text(&rows, "comm");
		stack->pid = db_is_null(&rows, "pid") ? -1 : db_int(&rows, "pid");
		stack->tid = db_is_null(&rows, "tid") ? -1 : db_int(&rows, "tid");
		stack->object = db_text(&rows, "object");
		stack->field = db_text(&rows, "field");
		TRY(visit(context, stack));
	}
	return db_rows_error(&rows);
}

struct stack_sum {
	struct stack_sum_key {
		int64_t phase_id, frame_id, instruction_id, object_id, field_id;
	} key;
	int64_t samples;
	double cost, variance, store_cost;
};

bool stacks_are_estimated(const struct report *report)
{
	return report->wishes.for_page && !report->filtered &&
	       report->totals.samples > 2 * (int64_t)SPREAD_ROWS;
}

/* In a map, because SQLite would sort every sample to group them. */
static struct error *sum_rows(struct report *report, bool by_task)
{
	struct db *db = report->db;
	bool is_spread = stacks_are_estimated(report);
	if (is_spread)
		TRY(spread_pick(report));
	CLEANUP(map_clear) struct map sums = MAP_OF(struct stack_sum, key);
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, is_spread ? sql_spread_rows : sql_rows));
	while (db_next(&rows)) {
		struct stack_sum_key key = { by_task ? db_int(&rows, "phase_id") : 0,
					     db_int(&rows, "frame_id"),
					     db_int(&rows, "instruction_id"),
					     db_int(&rows, "object_id"),
					     db_int(&rows, "field_id") };
		struct stack_sum *sum = map_insert(&sums, &key, NULL);
		TRY_ALLOC(sum);
		sum->samples++;
		sum->cost += db_real(&rows, "cost");
		sum->variance += db_real(&rows, "variance");
		sum->store_cost += db_real(&rows, "store_cost");
	}
	TRY(db_rows_error(&rows));
	MAP_FOREACH(struct stack_sum, it, &sums)
		TRY(db_run(db, sql_add_sum, DB_ID(it->key.phase_id), DB_ID(it->key.frame_id),
			   DB_ID(it->key.instruction_id), DB_ID(it->key.object_id),
			   DB_ID(it->key.field_id), DB_INT(it->samples), DB_REAL(it->cost),
			   DB_REAL(it->variance), DB_REAL(it->store_cost)));
	return is_spread ? db_run(db, sql_scale_sums, DB_INT(report->totals.samples),
				  DB_REAL(report->totals.cost), DB_REAL(report->totals.store_cost))
			 : NULL;
}

struct error *stacks_have_callers(struct report *report, bool *have)
{
	if (!report->knows_call_graph) {
		int64_t found;
		TRY(db_integer(report->db, &found, sql_has_callers));
		report->has_call_graph = found;
		report->knows_call_graph = true;
	}
	*have = report->has_call_graph;
	return NULL;
}

struct error *stacks_walk(struct report *report, bool by_task, stack_visitor *visit, void *context)
{
	/* The facts know no callers, so with -g every sample is read. */
	bool has_callers;
	TRY(stacks_have_callers(report, &has_callers));
	TRY(db_exec(report->db, sql_create_sums));
	TRY(has_callers
		    ? sum_rows(report, by_task)
		    : db_exec(report->db, by_task ? sql_sum_facts : sql_sum_facts_of_all_tasks));
	TRY(visit_sums(report->db, visit, context));
	return db_exec(report->db, sql_drop_sums);
}
