#include "analyzer/diagnose/sharing/touch.h"

#include "analyzer/diagnose/sharing/touch.sql.h"
#include "base/number.h"

enum {
	ROWS_IN_RUN = 4096 /* consecutive rows, so that interleaving still shows */
};

static struct touch touch_of(const struct db_rows *row)
{
	uint64_t base = db_int(row, "base"), offset = db_int(row, "offset"),
		 size = db_int(row, "size");
	bool is_chosen = db_int(row, "is_chosen");
	struct touch touch = {
		.memory = db_int(row, "memory"),
		.at = db_int(row, "shared") ? offset : base + offset,
		.time_ns = db_int(row, "time_ns"),
		.sample_id = db_int(row, "sample_id"),
		.address = base + offset,
		.block = size ? base : 0,
		.block_end = size ? base + size : 0,
		.cost = is_chosen ? (float)db_real(row, "cost") : 0,
		.store_cost = is_chosen ? (float)db_real(row, "store_cost") : 0,
		.spins = db_int(row, "spins"),
		.task_id = (int32_t)db_int(row, "task_id"),
		.space_id = (int32_t)db_int(row, "space_id"),
		.origin_id = (int32_t)db_int(row, "origin_id"),
		.region_id = (int32_t)db_int(row, "region_id"),
		.instruction_id = (int32_t)db_int(row, "instruction_id"),
		.cpu = (int32_t)db_int(row, "cpu"),
		.writes = db_int(row, "writes"),
		.hitm = db_int(row, "hitm"),
		.has_width = !db_is_null(row, "width"),
		.has_hitm = !db_is_null(row, "hitm"),
		.is_chosen = is_chosen,
	};
	uint64_t width = MAX(db_int(row, "width"), 1);
	touch.width = (uint8_t)MIN(width, CACHE_LINE_BYTES - touch.at % CACHE_LINE_BYTES);
	return touch;
}

static struct error *read_run(struct db *db, uint64_t first, uint64_t count,
			      struct touches *touches)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_touches, DB_INT(first), DB_INT(first + count - 1)));
	while (db_next(&rows))
		TRY_ALLOC(vec_push(&touches->list, touch_of(&rows)));
	return db_rows_error(&rows);
}

static int compare_touches(const void *left, const void *right)
{
	const struct touch *a = left, *b = right;
	if (a->memory != b->memory)
		return COMPARE(a->memory, b->memory);
	if (!touch_same_line(a, b))
		return COMPARE(a->at, b->at);
	return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
					: COMPARE(a->sample_id, b->sample_id);
}

struct error *touches_read(struct report *report, int64_t most_rows, struct touches *touches)
{
	AUTO_ROWS struct db_rows span = { 0 };
	TRY(db_query(report->db, &span, sql_row_span));
	if (!db_next(&span))
		return db_rows_error(&span);
	uint64_t first = db_int(&span, "first_row"),
		 count = (uint64_t)db_int(&span, "last_row") - first + 1;

	touches->part_read = 1;
	if (count <= (uint64_t)most_rows) {
		TRY(read_run(report->db, first, count, touches));
	} else {
		uint64_t runs = MAX(most_rows / ROWS_IN_RUN, 1), spacing = count / runs;
		uint64_t length = MIN(spacing, ROWS_IN_RUN);
		for (uint64_t run = 0; run < runs; run++)
			TRY(read_run(report->db, first + run * spacing + (spacing - length) / 2,
				     length, touches));
		touches->part_read = (double)(runs * length) / (double)count;
	}
	vec_sort(&touches->list, compare_touches);
	return NULL;
}
