#include "analyzer/diagnose/sharing/touch.h"

#include "analyzer/diagnose/sharing/touch.sql.h"
#include "base/number.h"

enum {
	ROWS_IN_RUN = 4096 /* consecutive rows, so that interleaving still shows */
};

/* One whose samples can show sharing. The factors are those of chosen_accesses. */
struct touching_access {
	int64_t id, period;
	double per_sample, per_period, per_latency, per_store;
	bool writes, hitm, has_hitm, spins;
};

static struct error *read_accesses(struct db *db, struct map *accesses)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_accesses));
	while (db_next(&rows)) {
		int64_t id = db_int(&rows, "id");
		struct touching_access *access = map_insert(accesses, &id, NULL);
		TRY_ALLOC(access);
		*access = (struct touching_access){
			.id = id,
			.period = db_int(&rows, "period"),
			.per_sample = db_real(&rows, "per_sample"),
			.per_period = db_real(&rows, "per_period"),
			.per_latency = db_real(&rows, "per_latency"),
			.per_store = db_real(&rows, "per_store"),
			.writes = db_int(&rows, "writes"),
			.hitm = db_int(&rows, "hitm"),
			.has_hitm = !db_is_null(&rows, "hitm"),
			.spins = db_int(&rows, "spins"),
		};
	}
	return db_rows_error(&rows);
}

static struct touch touch_of(const struct db_rows *row, const struct touching_access *access)
{
	uint64_t base = db_int(row, "base"), offset = db_int(row, "offset"),
		 size = db_int(row, "size");
	int64_t origin_id = db_int(row, "origin_id"), space_id = db_int(row, "space_id");
	int64_t period, width;
	if (!db_known_int(row, "period", &period))
		period = access->period;
	bool is_shared = db_int(row, "shared");
	struct touch touch = {
		.memory = is_shared ? -origin_id : space_id,
		.at = is_shared ? offset : base + offset,
		.time_ns = db_int(row, "time_ns"),
		.sample_id = db_int(row, "sample_id"),
		.address = base + offset,
		.block = size ? base : 0,
		.block_end = size ? base + size : 0,
		.spins = access->spins,
		.task_id = (int32_t)db_int(row, "task_id"),
		.space_id = (int32_t)space_id,
		.origin_id = (int32_t)origin_id,
		.region_id = (int32_t)db_int(row, "region_id"),
		.instruction_id = (int32_t)db_int(row, "instruction_id"),
		.cpu = (int32_t)db_int(row, "cpu"),
		.writes = access->writes || db_int(row, "writes_back"),
		.hitm = access->hitm,
		.has_width = db_known_int(row, "width", &width),
		.has_hitm = access->has_hitm,
		.is_chosen = db_int(row, "is_chosen"),
	};
	if (touch.is_chosen) {
		double per_period =
			access->per_period + db_real(row, "weight") * access->per_latency;
		touch.cost = (float)(access->per_sample + (double)period * per_period);
		touch.store_cost = (float)((double)period * access->per_store);
	}
	touch.width = (uint8_t)MIN((uint64_t)MAX(width, 1),
				   CACHE_LINE_BYTES - touch.at % CACHE_LINE_BYTES);
	return touch;
}

static struct error *read_run(struct db *db, const struct map *accesses, uint64_t first,
			      uint64_t count, struct touches *touches)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_touches, DB_INT(first), DB_INT(first + count - 1)));
	while (db_next(&rows)) {
		const struct touching_access *access =
			map_find(accesses, &(int64_t){ db_int(&rows, "access_id") });
		TRY_ALLOC(!access || vec_push(&touches->list, touch_of(&rows, access)));
	}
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

	CLEANUP(map_clear) struct map accesses = MAP_OF(struct touching_access, id);
	TRY(read_accesses(report->db, &accesses));
	touches->part_read = 1;
	if (count <= (uint64_t)most_rows) {
		TRY(read_run(report->db, &accesses, first, count, touches));
	} else {
		uint64_t runs = MAX(most_rows / ROWS_IN_RUN, 1), spacing = count / runs;
		uint64_t length = MIN(spacing, ROWS_IN_RUN);
		for (uint64_t run = 0; run < runs; run++)
			TRY(read_run(report->db, &accesses,
				     first + run * spacing + (spacing - length) / 2, length,
				     touches));
		touches->part_read = (double)(runs * length) / (double)count;
	}
	vec_sort(&touches->list, compare_touches);
	return NULL;
}
