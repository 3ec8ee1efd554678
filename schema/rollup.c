#include "schema/rollup.h"

#include <string.h>

#include "base/clock.h"
#include "base/number.h"
#include "schema/rollup.sql.h"

enum {
	MOST_KEYS = 390000, /* in each map: at most 60 MB */
	MOST_SLICES = 256,
	CACHED_KEYS = 2048, /* so few stay in the cache, and need no prefetching */
};

struct rollup_sums {
	int64_t samples;
	uint64_t period;
	double latency;
	int64_t first_row, last_row;
};

struct tally {
	struct tally_key {
		uint32_t phase_id, access_id, instruction_id, origin_id;
	} key;
	struct rollup_sums sums;
	int64_t min_offset, max_offset, first_ns, last_ns;
	uint64_t stride;
	bool has_offset, has_time;
};

struct slice {
	struct slice_key {
		uint32_t event_id, origin_id, index;
	} key;
	struct rollup_sums sums;
};

struct rollup {
	rollup_sink *sink;
	void *context;
	struct map tallies, slices;
	struct tally *last_tally; /* neighbouring samples often share a key */
	struct slice *last_slice;
	unsigned doublings;  /* of a slice's width, from one millisecond */
	bool slices_written; /* so the stored ones have to be widened too */
};

#define EMIT(rollup, sql, ...) (rollup)->sink((rollup)->context, sql, DB_VALUES(__VA_ARGS__))

struct error *rollup_create(rollup_sink *sink, void *context, struct rollup **rollup)
{
	TRY_ALLOC(*rollup = malloc(sizeof(**rollup)));
	**rollup = (struct rollup){ sink, context, MAP_OF(struct tally, key),
				    MAP_OF(struct slice, key) };
	return NULL;
}

void rollup_free(struct rollup *rollup)
{
	if (!rollup)
		return;
	map_clear(&rollup->tallies);
	map_clear(&rollup->slices);
	free(rollup);
}

static void sums_add(struct rollup_sums *sums, const struct rollup_sums *more)
{
	sums->first_row = sums->samples ? MIN(sums->first_row, more->first_row) : more->first_row;
	sums->last_row = MAX(sums->last_row, more->last_row);
	sums->samples += more->samples;
	sums->period += more->period;
	sums->latency += more->latency;
}

static void add_offset(struct tally *tally, int64_t offset)
{
	if (!tally->has_offset)
		tally->min_offset = tally->max_offset = offset;
	tally->has_offset = true;
	uint64_t distance =
		(uint64_t)MAX(offset, tally->min_offset) - (uint64_t)MIN(offset, tally->min_offset);
	if (!tally->stride || distance % tally->stride)
		tally->stride = gcd(tally->stride, distance);
	tally->min_offset = MIN(tally->min_offset, offset);
	tally->max_offset = MAX(tally->max_offset, offset);
}

static struct error *write_uses(struct rollup *rollup)
{
	CLEANUP(map_clear) struct map uses = MAP_OF(struct tally, key);
	MAP_FOREACH(struct tally, t, &rollup->tallies) {
		struct tally_key key = t->key;
		key.phase_id = 0;
		struct tally *use = map_insert(&uses, &key, NULL);
		TRY_ALLOC(use);
		use->sums.samples += t->sums.samples;
		if (t->has_offset) {
			add_offset(use, t->min_offset);
			add_offset(use, t->max_offset);
			use->stride = gcd(use->stride, t->stride);
		}
	}
	MAP_FOREACH(struct tally, t, &uses)
		TRY(EMIT(rollup, sql_insert_use, DB_INT(t->key.access_id),
			 DB_ID(t->key.instruction_id), DB_ID(t->key.origin_id),
			 DB_INT(t->sums.samples), DB_INT_IF(t->has_offset, t->min_offset),
			 DB_INT_IF(t->has_offset, t->max_offset),
			 DB_INT_IF(t->has_offset, t->stride)));
	return NULL;
}

static struct error *write_tallies(struct rollup *rollup)
{
	TRY(write_uses(rollup));
	MAP_FOREACH(struct tally, t, &rollup->tallies)
		TRY(EMIT(rollup, sql_insert_rollup, DB_INT(t->key.phase_id),
			 DB_INT(t->key.access_id), DB_ID(t->key.instruction_id),
			 DB_ID(t->key.origin_id), DB_INT(t->sums.samples), DB_INT(t->sums.period),
			 DB_REAL(t->sums.latency), DB_INT_IF(t->has_offset, t->min_offset),
			 DB_INT_IF(t->has_offset, t->max_offset),
			 DB_INT_IF(t->has_offset, t->stride), DB_INT_IF(t->has_time, t->first_ns),
			 DB_INT_IF(t->has_time, t->last_ns), DB_INT(t->sums.first_row),
			 DB_INT(t->sums.last_row)));
	map_clear(&rollup->tallies);
	rollup->last_tally = NULL;
	return NULL;
}

static struct error *write_slices(struct rollup *rollup)
{
	MAP_FOREACH(struct slice, s, &rollup->slices)
		TRY(EMIT(rollup, sql_insert_slice, DB_INT(s->key.event_id), DB_ID(s->key.origin_id),
			 DB_INT(s->key.index), DB_INT(s->sums.samples), DB_INT(s->sums.period),
			 DB_REAL(s->sums.latency), DB_INT(s->sums.first_row),
			 DB_INT(s->sums.last_row)));
	map_clear(&rollup->slices);
	rollup->last_slice = NULL;
	rollup->slices_written = true;
	return NULL;
}

static struct tally_key tally_key_of(const struct sample_row *row)
{
	return (struct tally_key){ row->phase_id, row->access_id, row->instruction_id,
				   row->origin_id };
}

static struct error *add_to_tally(struct rollup *rollup, const struct sample_row *row,
				  const struct rollup_sums *sums)
{
	struct tally_key key = tally_key_of(row);
	struct tally *tally = rollup->last_tally;
	if (!tally || memcmp(&tally->key, &key, sizeof(key)) != 0) {
		if (map_count(&rollup->tallies) >= MOST_KEYS)
			TRY(write_tallies(rollup));
		TRY_ALLOC(tally = rollup->last_tally = map_insert(&rollup->tallies, &key, NULL));
	}
	sums_add(&tally->sums, sums);
	if (row->has_offset)
		add_offset(tally, row->offset);
	if (row->has_time) {
		tally->first_ns =
			tally->has_time ? MIN(tally->first_ns, row->time_ns) : row->time_ns;
		tally->last_ns = tally->has_time ? MAX(tally->last_ns, row->time_ns) : row->time_ns;
		tally->has_time = true;
	}
	return NULL;
}

static struct error *widen_slices(struct rollup *rollup, unsigned doublings, uint32_t event_id)
{
	CLEANUP(map_clear) struct map narrow = rollup->slices;
	rollup->slices = MAP_OF(struct slice, key);
	rollup->last_slice = NULL;
	rollup->doublings += doublings;
	MAP_FOREACH(struct slice, slice, &narrow) {
		struct slice_key key = slice->key;
		key.index = (uint32_t)((uint64_t)key.index >> doublings);
		struct slice *wide = map_insert(&rollup->slices, &key, NULL);
		TRY_ALLOC(wide);
		sums_add(&wide->sums, &slice->sums);
	}
	return rollup->slices_written
		       ? EMIT(rollup, sql_widen_slices, DB_INT(doublings), DB_INT(event_id))
		       : NULL;
}

static struct error *add_to_slice(struct rollup *rollup, const struct sample_row *row,
				  const struct rollup_sums *sums)
{
	uint64_t index = (uint64_t)MAX(row->time_ns, 0) / NS_PER_MS >> rollup->doublings;
	unsigned doublings = 0;
	for (; index >= MOST_SLICES; index /= 2)
		doublings++;
	if (doublings)
		TRY(widen_slices(rollup, doublings, row->event_id));
	struct slice_key key = { row->event_id, row->origin_id, (uint32_t)index };
	struct slice *slice = rollup->last_slice;
	if (!slice || memcmp(&slice->key, &key, sizeof(key)) != 0) {
		if (map_count(&rollup->slices) >= MOST_KEYS)
			TRY(write_slices(rollup));
		TRY_ALLOC(slice = rollup->last_slice = map_insert(&rollup->slices, &key, NULL));
	}
	sums_add(&slice->sums, sums);
	return NULL;
}

static struct error *add_row(struct rollup *rollup, int64_t row_id, const struct sample_row *row)
{
	uint64_t period = MAX(row->period, 1);
	struct rollup_sums sums = { 1, period, (double)period * (double)row->weight, row_id,
				    row_id };
	TRY(add_to_tally(rollup, row, &sums));
	return row->has_time ? add_to_slice(rollup, row, &sums) : NULL;
}

struct error *rollup_add(struct rollup *rollup, int64_t first_id, const struct sample_row *rows,
			 size_t count)
{
	for (size_t done = 0; done < count;) {
		struct tally_key keys[MAP_MOST_PREFETCHED];
		size_t group = MIN(count - done, COUNT_OF(keys));
		if (map_count(&rollup->tallies) > CACHED_KEYS) {
			for (size_t i = 0; i < group; i++)
				keys[i] = tally_key_of(&rows[done + i]);
			map_prefetch(&rollup->tallies, keys, group);
		}
		for (; group; group--, done++)
			TRY(add_row(rollup, first_id + (int64_t)done, &rows[done]));
	}
	return NULL;
}

struct error *rollup_finish(struct rollup *rollup, int64_t *slice_ns)
{
	*slice_ns = (int64_t)(NS_PER_MS << rollup->doublings);
	TRY(write_tallies(rollup));
	return write_slices(rollup);
}

static struct error *run_directly(void *db, const char *sql, const struct db_value *values,
				  size_t count)
{
	return db_run_values(db, sql, values, count);
}

struct error *rollup_rebuild(struct db *db, int64_t recording_id, int64_t *slice_ns)
{
	TRY(db_run(db, sql_forget_rollups, DB_INT(recording_id)));
	TRY(db_run(db, sql_forget_uses, DB_INT(recording_id)));
	TRY(db_run(db, sql_forget_slices, DB_INT(recording_id)));
	AUTO(rollup_free) struct rollup *rollup = NULL;
	TRY(rollup_create(run_directly, db, &rollup));
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_recording_rows, DB_INT(recording_id)));
	while (db_next(&rows)) {
		struct sample_row row = {
			.has_time = !db_is_null(&rows, "time_ns"),
			.has_offset = !db_is_null(&rows, "offset"),
			.time_ns = db_int(&rows, "time_ns"),
			.offset = db_int(&rows, "offset"),
			.period = (uint64_t)db_int(&rows, "period"),
			.weight = (uint64_t)db_int(&rows, "weight"),
			.phase_id = (uint32_t)db_int(&rows, "phase_id"),
			.access_id = (uint32_t)db_int(&rows, "access_id"),
			.instruction_id = (uint32_t)db_int(&rows, "instruction_id"),
			.event_id = (uint32_t)db_int(&rows, "event_id"),
			.origin_id = (uint32_t)db_int(&rows, "origin_id"),
		};
		TRY(rollup_add(rollup, db_int(&rows, "id"), &row, 1));
	}
	TRY(db_rows_error(&rows));
	return rollup_finish(rollup, slice_ns);
}
