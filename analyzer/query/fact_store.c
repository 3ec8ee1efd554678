#include "analyzer/query/fact_store.h"

#include <math.h>

#include "analyzer/query/fact_store.sql.h"

static const uint64_t COLUMNS_OF_TASKS = FACT_BIT(FACT_FIRST_OF_ACCESS) - 1;
/* What the sums over all threads no longer have. */
static const uint64_t LOST_COLUMNS =
	COLUMNS_OF_TASKS | FACT_BIT(FACT_STRIDE) | FACT_BIT(FACT_ONLY_OFFSET);

static union fact_cell unknown_cell(int column)
{
	if (fact_columns[column].rule == FACT_TEXT_KEY)
		return (union fact_cell){ .text = NULL };
	return (union fact_cell){ FACT_UNKNOWN };
}

/* Finds or adds a phase or an access, whose cells are the columns from `first` up to `end`. */
static void *entry_for(struct map *map, int64_t id, int first, int end)
{
	bool is_new;
	union fact_cell *cells = map_insert(map, &id, &is_new);
	for (int column = first + 1; cells && is_new && column < end; column++)
		cells[column - first] = unknown_cell(column);
	return cells;
}

static struct fact_phase *phase_of(struct fact_store *store, const struct db_rows *row)
{
	return entry_for(&store->phases, db_int(row, "phase_id"), 0, FACT_FIRST_OF_ACCESS);
}

static struct fact_access *access_of(struct fact_store *store, const struct db_rows *row)
{
	return entry_for(&store->accesses, db_int(row, "access_id"), FACT_FIRST_OF_ACCESS,
			 FACT_FIRST_OWN);
}

/* Fills `cells` with the columns from `first` up to `end`. */
static struct error *read_cells(struct fact_store *store, const struct db_rows *row, int first,
				int end, union fact_cell *cells)
{
	for (int column = first; column < end; column++, cells++) {
		const struct fact_column_kind *kind = &fact_columns[column];
		sqlite3_value *value =
			sqlite3_column_value(row->statement, db_column(row, kind->name));
		if (kind->rule == FACT_REAL_SUM) {
			cells->real = sqlite3_value_double(value);
		} else if (sqlite3_value_type(value) == SQLITE_NULL) {
			*cells = unknown_cell(column);
		} else if (kind->rule != FACT_TEXT_KEY) {
			cells->integer = sqlite3_value_int64(value);
		} else {
			const char *text = db_text(row, kind->name);
			const char **copy = text ? map_insert(&store->texts, text, NULL) : NULL;
			TRY_ALLOC(copy);
			cells->text = *copy;
		}
	}
	return NULL;
}

static struct error *read_phases(struct fact_store *store, struct db *db)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_phases));
	while (db_next(&rows)) {
		struct fact_phase *phase = phase_of(store, &rows);
		TRY_ALLOC(phase);
		TRY(read_cells(store, &rows, FACT_TASK_ID, FACT_FIRST_OF_ACCESS, phase->cells + 1));
	}
	return db_rows_error(&rows);
}

static struct error *read_facts(struct fact_store *store, struct db *db, const char *sql,
				struct fact_list *facts)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql));
	while (db_next(&rows)) {
		struct loaded_fact fact = { phase_of(store, &rows), access_of(store, &rows) };
		TRY(read_cells(store, &rows, FACT_FIRST_OWN, FACT_IS_HIDDEN, fact.cells));
		TRY_ALLOC(fact.phase && fact.access && vec_push(&facts->rows, fact));
	}
	return db_rows_error(&rows);
}

struct error *fact_store_open(struct db *db, struct fact_store **out)
{
	AUTO(fact_store_close) struct fact_store *store = calloc(1, sizeof(*store));
	TRY_ALLOC(store);
	store->phases = MAP_OF(struct fact_phase, cells[0]);
	store->accesses = MAP_OF(struct fact_access, cells[0]);
	store->texts = MAP_OF_STRINGS(const char *);
	store->chosen = &store->kept;
	TRY(read_phases(store, db));
	TRY(read_facts(store, db, sql_all_facts, &store->all.facts));
	*out = TAKE(store);
	return NULL;
}

struct error *fact_store_describe_accesses(struct fact_store *store, struct db *db)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_accesses));
	while (db_next(&rows)) {
		struct fact_access *access = access_of(store, &rows);
		TRY_ALLOC(access);
		TRY(read_cells(store, &rows, FACT_RECORDING_ID, FACT_FIRST_OWN, access->cells + 1));
		access->is_chosen = db_int(&rows, "is_chosen");
		access->per_sample = db_real(&rows, "per_sample");
		access->per_period = db_real(&rows, "per_period");
		access->per_latency = db_real(&rows, "per_latency");
		access->per_store = db_real(&rows, "per_store");
		access->mean_period = db_real(&rows, "mean_period");
	}
	return db_rows_error(&rows);
}

/*
 * A fact's samples are taken to cost the same, which is true but for their latencies. An event that
 * counts exactly has no sampling error at a period of 1.
 */
static void weigh(struct loaded_fact *fact)
{
	const struct fact_access *access = fact->access;
	double samples = (double)FACT_CELL(fact, FACT_SAMPLES).integer;
	double period = (double)FACT_CELL(fact, FACT_PERIOD).integer;
	double cost = samples * access->per_sample + period * access->per_period +
		      FACT_CELL(fact, FACT_LATENCY).real * access->per_latency;
	bool is_exact = fact_read(fact, FACT_COUNTS_EXACTLY, false).integer > 0;
	double counted = is_exact ? fmin(1, samples / fmax(period, 1)) : 0;
	double relative_period = access->mean_period > 0 ? period / access->mean_period : 0;
	FACT_CELL(fact, FACT_COST).real = cost;
	FACT_CELL(fact, FACT_VARIANCE).real =
		samples > 0 ? cost * cost / samples * (1 - counted) : 0;
	FACT_CELL(fact, FACT_STORE_COST).real = period * access->per_store;
	FACT_CELL(fact, FACT_RELATIVE_PERIOD).real = relative_period;
	FACT_CELL(fact, FACT_EVEN_SAMPLES).real = fmin(samples, relative_period);
}

static void set_clear(struct fact_set *set)
{
	vec_free(&set->facts.rows);
	vec_free(&set->taskless.rows);
}

struct error *fact_store_choose(struct fact_store *store, struct db *db, bool is_filtered)
{
	store->kept.facts.rows.count = 0;
	store->chosen = is_filtered ? &store->kept : &store->all;
	vec_free(&store->chosen->taskless.rows);
	if (is_filtered)
		TRY(read_facts(store, db, sql_filtered_facts, &store->kept.facts));
	CLEANUP(map_clear) struct map hidden = { sizeof(int64_t), sizeof(int64_t) };
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_hidden_objects));
	while (db_next(&rows))
		TRY_ALLOC(map_insert(&hidden, &(int64_t){ db_int(&rows, "id") }, NULL));
	VEC_FOREACH(fact, &store->chosen->facts.rows) {
		FACT_CELL(fact, FACT_IS_HIDDEN).integer =
			map_find(&hidden, &FACT_CELL(fact, FACT_OBJECT_ID)) != NULL;
		weigh(fact);
	}
	return db_rows_error(&rows);
}

void fact_store_close(struct fact_store *store)
{
	if (!store)
		return;
	set_clear(&store->all);
	set_clear(&store->kept);
	map_clear(&store->phases);
	map_clear(&store->accesses);
	map_clear(&store->texts);
	free(store);
}

const struct fact_list *fact_set_source(struct fact_set *set, uint64_t columns)
{
	if (columns & LOST_COLUMNS)
		return &set->facts;
	/* The access's id stands for all its other columns. */
	uint64_t kept = (FACT_BIT(FACT_ACCESS_ID) | -FACT_BIT(FACT_FIRST_OWN)) & ~LOST_COLUMNS;
	if (set->taskless.rows.count || fact_add_up(&set->facts, kept, false, &set->taskless))
		return &set->taskless;
	vec_free(&set->taskless.rows);
	return NULL;
}
