#include "analyzer/diagnose/numa/placers.h"

#include <math.h>

#include "analyzer/diagnose/numa/placers.sql.h"
#include "analyzer/query/fact.h"
#include "base/number.h"

enum {
	/* Pages that were touched further apart than two huge ones leave gaps for others. */
	WIDEST_DENSE_SPACING = 2 * 2097152,
	LEAST_DENSE_TOUCHES = 3,
	/* A thread that touched a page or two, as an allocator does, is not one of the
	 * initialisers. Those have at least this fraction of the bytes of the busiest. */
	LEAST_INITIALISER_FRACTION = 20,
};

/* The page faults of one instruction and thread on one node. Unknown is FACT_UNKNOWN. */
struct placing_touch {
	int64_t task_id, node, instruction_id, code_id;
	int64_t min_offset, max_offset, first_ns, last_ns;
	double touches, bytes;
	bool is_revisit;
};

/* Of one object in one recording, by thread. */
struct placing_touches {
	int64_t object_id, recording_id;
	VEC(struct placing_touch) list;
};

struct touched_bytes {
	int64_t id;
	double bytes;
};

static int64_t read_known(const struct db_rows *row, const char *column)
{
	int64_t value;
	return db_known_int(row, column, &value) ? value : FACT_UNKNOWN;
}

static struct db_value known_value(int64_t value)
{
	return DB_INT_IF(value != FACT_UNKNOWN, value);
}

static void widen(struct placing_touch *sum, const struct placing_touch *touch)
{
	sum->touches += touch->touches;
	sum->bytes += touch->bytes;
	sum->min_offset = fact_least(sum->min_offset, touch->min_offset);
	sum->max_offset = MAX(sum->max_offset, touch->max_offset);
	sum->first_ns = fact_least(sum->first_ns, touch->first_ns);
}

static struct error *add_touch(struct placing_touches *touches, const struct db_rows *row)
{
	struct placing_touch touch = {
		.task_id = db_int(row, "task_id"),
		.node = read_known(row, "cpu_node"),
		.instruction_id = db_int(row, "instruction_id"),
		.code_id = db_int(row, "code_id"),
		.min_offset = read_known(row, "min_offset"),
		.max_offset = read_known(row, "max_offset"),
		.first_ns = read_known(row, "first_ns"),
		.last_ns = read_known(row, "last_ns"),
		.touches = db_real(row, "touches"),
		.bytes = db_real(row, "bytes"),
	};
	struct placing_touch *last =
		touches->list.count ? &touches->list.items[touches->list.count - 1] : NULL;
	if (!last || last->task_id != touch.task_id || last->node != touch.node ||
	    last->instruction_id != touch.instruction_id) {
		TRY_ALLOC(vec_push(&touches->list, touch));
		return NULL;
	}
	widen(last, &touch);
	last->last_ns = MAX(last->last_ns, touch.last_ns);
	return NULL;
}

static int by_start(const void *left, const void *right)
{
	const struct placing_touch *a = *(struct placing_touch *const *)left;
	const struct placing_touch *b = *(struct placing_touch *const *)right;
	return COMPARE(a->first_ns, b->first_ns) ?: COMPARE(a, b);
}

/* `covered` is the dense touches that began earlier, and its last_ns when the first one ended. */
static bool revisits(const struct placing_touch *touch, const struct placing_touch *covered)
{
	if (covered->min_offset == FACT_UNKNOWN || touch->min_offset == FACT_UNKNOWN ||
	    covered->last_ns == FACT_UNKNOWN || touch->first_ns <= covered->last_ns)
		return false;
	double low = (double)covered->min_offset, high = (double)covered->max_offset;
	double spacing = floor((high - low) / (covered->touches - 1));
	return spacing <= WIDEST_DENSE_SPACING && (double)touch->min_offset >= low - 2 * spacing &&
	       (double)touch->max_offset <= high + 2 * spacing;
}

/*
 * Where hint faults are not marked, other code than the first does not count if it only revisits
 * what had been touched densely before it began.
 */
static struct error *mark_revisits(struct placing_touches *touches)
{
	AUTO_VEC VEC(struct placing_touch *) by_time = { 0 };
	VEC_FOREACH(touch, &touches->list)
		TRY_ALLOC(vec_push(&by_time, touch));
	vec_sort(&by_time, by_start);
	struct placing_touch covered = { .min_offset = FACT_UNKNOWN,
					 .max_offset = FACT_UNKNOWN,
					 .last_ns = FACT_UNKNOWN };
	VEC_FOREACH(at, &by_time) {
		struct placing_touch *touch = *at;
		touch->is_revisit =
			touch->code_id != by_time.items[0]->code_id && revisits(touch, &covered);
		if (touch->touches < LEAST_DENSE_TOUCHES)
			continue;
		widen(&covered, touch);
		covered.last_ns = fact_least(covered.last_ns, touch->last_ns);
	}
	return NULL;
}

static bool count_bytes(struct map *sums, int64_t id, double bytes)
{
	struct touched_bytes *sum = map_insert(sums, &id, NULL);
	if (sum)
		sum->bytes += bytes;
	return sum;
}

static double bytes_of(const struct map *sums, int64_t id)
{
	const struct touched_bytes *sum = map_find(sums, &id);
	return sum ? sum->bytes : 0;
}

/* Of the code that touched most: on the node that did, the largest touch. */
static bool leads(const struct placing_touch *a, const struct placing_touch *b,
		  const struct map *codes, const struct map *nodes)
{
	int by_bytes = COMPARE(bytes_of(codes, a->code_id), bytes_of(codes, b->code_id));
	by_bytes = by_bytes ?: COMPARE(bytes_of(nodes, a->node), bytes_of(nodes, b->node));
	by_bytes = by_bytes ?: COMPARE(a->bytes, b->bytes);
	if (by_bytes)
		return by_bytes > 0;
	int by_ids = COMPARE(a->node, b->node) ?: COMPARE(a->task_id, b->task_id);
	return (by_ids ?: COMPARE(a->code_id, b->code_id) ?: COMPARE(a->first_ns, b->first_ns)) < 0;
}

static int64_t count_initialisers(const struct map *tasks)
{
	double most = 0;
	MAP_FOREACH(struct touched_bytes, task, tasks)
		most = MAX(most, task->bytes);
	int64_t count = 0;
	MAP_FOREACH(struct touched_bytes, task, tasks)
		count += task->bytes * LEAST_INITIALISER_FRACTION >= most;
	return count;
}

/* For sqlite3_free. */
static char *list_tasks(const struct map *tasks)
{
	sqlite3_str *text = sqlite3_str_new(NULL);
	sqlite3_str_appendall(text, ",");
	MAP_FOREACH(struct touched_bytes, task, tasks)
		sqlite3_str_appendf(text, "%lld,", (long long)task->id);
	return sqlite3_str_finish(text);
}

static struct error *add_placer(struct db *db, struct placing_touches *touches)
{
	int64_t may_hide_hints;
	TRY(db_integer(db, &may_hide_hints, sql_may_hide_hints, DB_INT(touches->object_id),
		       DB_INT(touches->recording_id)));
	if (may_hide_hints)
		TRY(mark_revisits(touches));
	CLEANUP(map_clear) struct map codes = MAP_OF(struct touched_bytes, id);
	CLEANUP(map_clear) struct map nodes = codes;
	CLEANUP(map_clear) struct map tasks = codes;
	double all_bytes = 0;
	VEC_FOREACH(it, &touches->list) {
		if (it->is_revisit)
			continue;
		all_bytes += it->bytes;
		TRY_ALLOC(count_bytes(&codes, it->code_id, it->bytes) &&
			  count_bytes(&nodes, it->node, it->bytes) &&
			  count_bytes(&tasks, it->task_id, it->bytes));
	}
	const struct placing_touch *best = NULL;
	VEC_FOREACH(it, &touches->list)
		if (!it->is_revisit && (!best || leads(it, best, &codes, &nodes)))
			best = it;
	if (!best)
		return NULL;
	char *task_ids = list_tasks(&tasks);
	TRY_ALLOC(task_ids);
	struct error *error =
		db_run(db, sql_add, DB_INT(touches->object_id), DB_INT(touches->recording_id),
		       known_value(best->node), DB_REAL(bytes_of(&nodes, best->node) / all_bytes),
		       DB_INT(count_initialisers(&tasks)), DB_TEXT(task_ids), DB_INT(best->task_id),
		       DB_ID(best->instruction_id));
	sqlite3_free(task_ids);
	return error;
}

static void touches_clear(struct placing_touches *touches)
{
	vec_free(&touches->list);
}

static struct error *add_placers(struct db *db)
{
	CLEANUP(touches_clear) struct placing_touches touches = { 0 };
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_touches));
	while (db_next(&rows)) {
		int64_t object_id = db_int(&rows, "object_id");
		int64_t recording_id = db_int(&rows, "recording_id");
		if (object_id != touches.object_id || recording_id != touches.recording_id) {
			TRY(add_placer(db, &touches));
			touches.object_id = object_id;
			touches.recording_id = recording_id;
			touches.list.count = 0;
		}
		TRY(add_touch(&touches, &rows));
	}
	TRY(db_rows_error(&rows));
	return add_placer(db, &touches);
}

struct error *placers_find(struct report *report)
{
	TRY(db_exec(report->db, sql_create));
	TRY(add_placers(report->db));
	return db_exec(report->db, sql_describe);
}
