/*
 * Where all the offsets of a use have one object and field, its rollups become facts as they are.
 * The samples of other uses are read again from the rows. The time slices know only the origin, so
 * they go to the origin's main object. Samples of other objects are read again too, to be moved
 * from the main object's slices to their own.
 */
#include "analyzer/names/facts.h"

#include "analyzer/names/facts.sql.h"
#include "analyzer/names/ledger.h"
#include "analyzer/names/sample_names.h"
#include "base/number.h"
#include "base/progress.h"

enum {
	/* The rows are divided into this many stretches, each read or passed over as a whole. */
	STRETCHES = 1 << 16,
};

struct access_event {
	int64_t id, event_id, period;
};

struct work {
	struct naming *naming;
	struct ledger ledger;
	struct map accesses, uses;
	int64_t last_row, stretch_rows;
	bool *wanted; /* by stretch */
};

static void work_clear(struct work *work)
{
	ledger_clear(&work->ledger);
	map_clear(&work->accesses);
	map_clear(&work->uses);
}

static struct use_key key_of(const struct db_rows *rows)
{
	return (struct use_key){ db_int(rows, "origin_id"), db_int(rows, "instruction_id") };
}

static struct fact fact_of(struct work *work, const struct db_rows *rows, struct origin_map *origin,
			   struct offsets offsets)
{
	struct naming *naming = work->naming;
	struct named_instruction *instruction =
		naming_find(&naming->instructions, rows, "instruction_id");
	return (struct fact){
		.phase_id = db_int(rows, "phase_id"),
		.access_id = db_int(rows, "access_id"),
		.instruction_id = db_int(rows, "instruction_id"),
		.blame = blame_offsets(naming, origin, instruction, offsets),
	};
}

static struct fact_sums sums_of(const struct db_rows *rows)
{
	return (struct fact_sums){ (uint64_t)db_int(rows, "samples"),
				   (uint64_t)db_int(rows, "period"), db_real(rows, "latency") };
}

/* `fact` has its names, but no sums or times yet: only the last pass needs those. */
typedef struct error *rollup_step(struct work *work, const struct db_rows *rows,
				  struct origin_map *origin, const struct fact *fact);

static struct error *for_each_rollup(struct work *work, rollup_step *step)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(work->naming->db, &rows, sql_rollups));
	while (db_next(&rows)) {
		struct origin_map *origin = naming_find(&work->naming->origins, &rows, "origin_id");
		struct offsets offsets = {
			.known = !db_is_null(&rows, "min_offset"),
			.min = db_int(&rows, "min_offset"),
			.max = db_int(&rows, "max_offset"),
			.stride = (uint64_t)db_int(&rows, "stride"),
		};
		struct fact fact = fact_of(work, &rows, origin, offsets);
		TRY(step(work, &rows, origin, &fact));
	}
	return db_rows_error(&rows);
}

/* Boyer and Moore's majority vote. Any winner gives right results; the true one is fastest. */
static void elect_main_object(struct origin_map *origin, const struct fact *fact, uint64_t samples)
{
	if (origin->main_object == fact->blame.object) {
		origin->main_lead += samples;
	} else if (origin->main_lead >= samples) {
		origin->main_lead -= samples;
	} else {
		origin->main_object = fact->blame.object;
		origin->main_lead = samples - origin->main_lead;
	}
}

static struct error *add_to_use(struct work *work, const struct db_rows *rows,
				struct origin_map *origin, const struct fact *fact)
{
	if (origin && fact->blame.settled)
		elect_main_object(origin, fact, (uint64_t)db_int(rows, "samples"));
	return sample_names_add_rollup(&work->uses, key_of(rows), &fact->blame,
				       db_int(rows, "min_offset"));
}

static bool is_reread(const struct use_name *use, const struct origin_map *origin)
{
	return use->is_mixed || (origin && use->blame.object != origin->main_object);
}

static const struct use_name *use_of(const struct work *work, const struct db_rows *rows)
{
	struct use_key key = key_of(rows);
	return map_find(&work->uses, &key);
}

static int64_t stretch_of(const struct work *work, int64_t row_id)
{
	return MIN(MAX(row_id, 0) / work->stretch_rows, STRETCHES - 1);
}

static struct error *take_rollup(struct work *work, const struct db_rows *rows, struct fact fact)
{
	fact.sums = sums_of(rows);
	fact.has_time = !db_is_null(rows, "first_ns");
	fact.first_ns = db_int(rows, "first_ns");
	fact.last_ns = db_int(rows, "last_ns");
	return ledger_add_fact(&work->ledger, &fact);
}

static struct error *take_or_defer(struct work *work, const struct db_rows *rows,
				   struct origin_map *origin, const struct fact *fact)
{
	const struct use_name *use = use_of(work, rows);
	if (!use->is_mixed)
		TRY(take_rollup(work, rows, *fact));
	if (!is_reread(use, origin))
		return NULL;
	int64_t first = stretch_of(work, db_int(rows, "first_row"));
	int64_t last = stretch_of(work, db_is_null(rows, "last_row") ? INT64_MAX
								     : db_int(rows, "last_row"));
	if (first <= last)
		memset(work->wanted + first, true, (size_t)(last - first + 1));
	return NULL;
}

static struct error *take_row(struct work *work, const struct db_rows *rows,
			      struct origin_map *origin, const struct use_name *use)
{
	const struct access_event *access = naming_find(&work->accesses, rows, "access_id");
	if (!access)
		return NULL;
	int64_t period, offset;
	if (!db_known_int(rows, "period", &period))
		period = access->period;
	struct fact fact = { .blame = use->blame };
	if (use->is_mixed) {
		bool has_offset = db_known_int(rows, "offset", &offset);
		fact = fact_of(work, rows, origin,
			       (struct offsets){ has_offset, offset, offset,
						 .block_size = db_int(rows, "size") });
	}
	fact.sums = (struct fact_sums){ 1, (uint64_t)period ?: 1 };
	fact.sums.latency = (double)fact.sums.period * (double)(uint64_t)db_int(rows, "weight");
	fact.has_time = db_known_int(rows, "time_ns", &fact.first_ns);
	fact.last_ns = fact.first_ns;
	if (use->is_mixed) {
		TRY(ledger_add_fact(&work->ledger, &fact));
		TRY(sample_names_store_row(work->naming->db, db_int(rows, "id"), &fact.blame));
	}
	if (!fact.has_time || !origin || fact.blame.object == origin->main_object)
		return NULL;
	return ledger_move_sample(&work->ledger, access->event_id, origin->main_object, &fact);
}

static struct error *read_stretches(struct work *work, int64_t first, int64_t end)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(work->naming->db, &rows, sql_rows, DB_INT(first * work->stretch_rows),
		     DB_INT(end == STRETCHES ? INT64_MAX : end * work->stretch_rows - 1)));
	for (uint64_t row = (uint64_t)(first * work->stretch_rows); db_next(&rows); row++) {
		progress_count(row, (uint64_t)work->last_row);
		const struct use_name *use = use_of(work, &rows);
		struct origin_map *origin = naming_find(&work->naming->origins, &rows, "origin_id");
		if (use && is_reread(use, origin))
			TRY(take_row(work, &rows, origin, use));
	}
	return db_rows_error(&rows);
}

static struct error *read_leftovers(struct work *work)
{
	for (int64_t first = 0, end; first < STRETCHES; first = end + 1) {
		for (end = first; end < STRETCHES && work->wanted[end];)
			end++;
		if (end > first)
			TRY(read_stretches(work, first, end));
	}
	return NULL;
}

static struct error *load_accesses(struct work *work)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(work->naming->db, &rows, sql_accesses));
	while (db_next(&rows)) {
		struct access_event read = { db_int(&rows, "id"), db_int(&rows, "event_id"),
					     db_int(&rows, "period") };
		struct access_event *access = map_insert(&work->accesses, &read.id, NULL);
		TRY_ALLOC(access);
		*access = read;
		const struct recording *recording =
			naming_find(&work->naming->recordings, &rows, "recording_id");
		if (recording)
			TRY(ledger_add_event(&work->ledger, read.event_id, recording->slice_ns));
	}
	return db_rows_error(&rows);
}

static struct error *take_slices(struct work *work)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(work->naming->db, &rows, sql_slice_rollups));
	while (db_next(&rows)) {
		const struct origin_map *origin =
			naming_find(&work->naming->origins, &rows, "origin_id");
		struct fact_sums sums = sums_of(&rows);
		TRY(ledger_add_slice(&work->ledger, db_int(&rows, "event_id"),
				     origin ? origin->main_object : NULL, db_int(&rows, "slice"),
				     &sums));
	}
	return db_rows_error(&rows);
}

struct error *facts_store(struct naming *naming)
{
	int64_t last_row;
	TRY(db_integer(naming->db, &last_row, sql_last_row));
	CLEANUP(work_clear)
	struct work work = {
		.naming = naming,
		.ledger = ledger_start(naming),
		.accesses = MAP_OF(struct access_event, id),
		.uses = MAP_OF(struct use_name, key),
		.last_row = last_row,
		.stretch_rows = MAX(last_row, 0) / STRETCHES + 1,
		.wanted = arena_allocate(&naming->arena, STRETCHES, sizeof(bool)),
	};
	TRY_ALLOC(work.wanted);
	TRY(load_accesses(&work));
	TRY(for_each_rollup(&work, add_to_use));
	TRY(sample_names_store_uses(naming->db, &work.uses));
	TRY(for_each_rollup(&work, take_or_defer));
	TRY(read_leftovers(&work));
	TRY(take_slices(&work));
	return ledger_finish(&work.ledger);
}
