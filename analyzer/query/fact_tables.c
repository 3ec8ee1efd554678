#include "analyzer/query/fact_tables.h"

#include "base/arch/cache_line.h"
#include "base/number.h"
#include "base/text.h"

enum {
	ROWS_FETCHED_AHEAD = 4
};

static const struct fact_table_kind {
	const char *name;
	bool is_chosen, adds_up;
} kinds[] = {
	{ "chosen_facts", .is_chosen = true },
	{ "chosen_sums", .is_chosen = true, .adds_up = true },
	{ "capture_sums", .adds_up = true },
};

struct fact_table {
	sqlite3_vtab base;
	const struct fact_table_kind *kind;
	struct fact_store *store;
};

/* What a query wants. SQLite keeps it with the statement. */
struct fact_plan {
	uint64_t columns;
	int order[FACT_COLUMN_COUNT];
	int order_count;
};

struct fact_row {
	const struct loaded_fact *fact;
	uint64_t sort_key;
};

struct fact_cursor {
	sqlite3_vtab_cursor base;
	struct fact_list sums;
	VEC(struct fact_row) rows;
	size_t at;
};

static const struct fact_table *table_of(const sqlite3_vtab_cursor *cursor)
{
	return (const struct fact_table *)cursor->pVtab;
}

/* The columns that depend on the filter are not worked out for the whole capture. */
static bool has_column(const struct fact_table_kind *kind, int column)
{
	return kind->is_chosen || column < FACT_IS_HIDDEN;
}

static int declare_columns(sqlite3 *handle, const struct fact_table_kind *kind)
{
	sqlite3_str *text = sqlite3_str_new(handle);
	for (int column = 0; column < FACT_COLUMN_COUNT && has_column(kind, column); column++) {
		enum fact_rule rule = fact_columns[column].rule;
		const char *type = rule == FACT_REAL_SUM ? "REAL" : "INTEGER";
		sqlite3_str_appendf(text, "%s%s %s", column ? ", " : "CREATE TABLE x (",
				    fact_columns[column].name,
				    rule == FACT_TEXT_KEY ? "TEXT" : type);
	}
	sqlite3_str_appendall(text, ")");
	char *declaration = sqlite3_str_finish(text);
	int status = declaration ? sqlite3_declare_vtab(handle, declaration) : SQLITE_NOMEM;
	sqlite3_free(declaration);
	return status;
}

/* The first argument is the name under which the module was registered. */
static int connect_table(sqlite3 *handle, void *store, int count, const char *const *arguments,
			 sqlite3_vtab **out, char **message)
{
	(void)count, (void)message;
	const struct fact_table_kind *kind = kinds;
	while (kind < &kinds[COUNT_OF(kinds) - 1] && !text_equal(kind->name, arguments[0]))
		kind++;
	int status = declare_columns(handle, kind);
	if (status != SQLITE_OK)
		return status;
	struct fact_table *table = calloc(1, sizeof(*table));
	if (!table)
		return SQLITE_NOMEM;
	table->kind = kind;
	table->store = store;
	*out = &table->base;
	return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table)
{
	free(table);
	return SQLITE_OK;
}

/* Rows that come in the order of a GROUP BY spare SQLite its own sort. */
static bool take_order(const sqlite3_index_info *query, struct fact_plan *plan)
{
	if (query->nOrderBy > FACT_COLUMN_COUNT)
		return false;
	for (int i = 0; i < query->nOrderBy; i++) {
		int column = query->aOrderBy[i].iColumn;
		if (column < 0 || query->aOrderBy[i].desc || fact_columns[column].rule != FACT_KEY)
			return false;
		plan->order[i] = column;
		plan->columns |= FACT_BIT(column);
	}
	plan->order_count = query->nOrderBy;
	return plan->order_count > 0;
}

static int plan_query(sqlite3_vtab *table, sqlite3_index_info *query)
{
	(void)table;
	/* EXPLAIN prints it as text, so it starts with the end of one. */
	char *text = sqlite3_malloc(1 + sizeof(struct fact_plan));
	if (!text)
		return SQLITE_NOMEM;
	struct fact_plan plan = { .columns = query->colUsed };
	query->orderByConsumed = take_order(query, &plan);
	text[0] = 0;
	memcpy(text + 1, &plan, sizeof(plan));
	query->idxStr = text;
	query->needToFreeIdxStr = true;
	/* A pass is dear, so it belongs in the outermost loop. But a far higher cost would drown
	 * that of the inner loops, which would then get no automatic index. */
	query->estimatedCost = 1e7;
	query->estimatedRows = 1000000;
	return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **out)
{
	(void)table;
	struct fact_cursor *cursor = calloc(1, sizeof(*cursor));
	if (!cursor)
		return SQLITE_NOMEM;
	*out = &cursor->base;
	return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	struct fact_cursor *cursor = (struct fact_cursor *)base;
	vec_free(&cursor->sums.rows);
	vec_free(&cursor->rows);
	free(cursor);
	return SQLITE_OK;
}

/* Stable, and a byte at a time. Ids are small, so most bytes are alike and need no pass. */
static bool sort_rows(struct fact_cursor *cursor, int column, bool hides)
{
	uint64_t differing = 0;
	VEC_FOREACH(row, &cursor->rows) {
		row->sort_key = (uint64_t)fact_read(row->fact, column, hides).integer ^ 1ULL << 63;
		differing |= row->sort_key ^ cursor->rows.items[0].sort_key;
	}
	size_t size = cursor->rows.count * sizeof(struct fact_row);
	AUTO_FREE struct fact_row *sorted = differing ? malloc(size) : NULL;
	for (int shift = 0; shift < 64; shift += 8) {
		if (!(uint8_t)(differing >> shift))
			continue;
		if (!sorted)
			return false;
		size_t starts[UINT8_MAX + 2] = { 0 };
		VEC_FOREACH(row, &cursor->rows)
			starts[(uint8_t)(row->sort_key >> shift) + 1]++;
		for (size_t i = 1; i < COUNT_OF(starts); i++)
			starts[i] += starts[i - 1];
		VEC_FOREACH(row, &cursor->rows)
			sorted[starts[(uint8_t)(row->sort_key >> shift)]++] = *row;
		memcpy(cursor->rows.items, sorted, size);
	}
	return true;
}

static bool gather_rows(struct fact_cursor *cursor, const struct fact_plan *plan)
{
	const struct fact_table *table = table_of(&cursor->base);
	bool is_chosen = table->kind->is_chosen;
	struct fact_set *set = is_chosen ? table->store->chosen : &table->store->all;
	const struct fact_list *facts = &set->facts;
	if (table->kind->adds_up && !(plan->columns & FACT_BIT(FACT_STRIDE))) {
		facts = fact_set_source(set, plan->columns);
		if (!facts || !fact_add_up(facts, plan->columns, is_chosen, &cursor->sums))
			return false;
		facts = &cursor->sums;
	}
	VEC_FOREACH(fact, &facts->rows)
		if ((!is_chosen || fact->access->is_chosen) &&
		    !vec_push(&cursor->rows, (struct fact_row){ fact }))
			return false;
	for (int i = plan->order_count - 1; i >= 0; i--)
		if (!sort_rows(cursor, plan->order[i], is_chosen))
			return false;
	return true;
}

static int start_rows(sqlite3_vtab_cursor *base, int number, const char *text, int count,
		      sqlite3_value **values)
{
	(void)number, (void)count, (void)values;
	struct fact_cursor *cursor = (struct fact_cursor *)base;
	struct fact_plan plan;
	memcpy(&plan, text + 1, sizeof(plan));
	cursor->at = cursor->rows.count = cursor->sums.rows.count = 0;
	return gather_rows(cursor, &plan) ? SQLITE_OK : SQLITE_NOMEM;
}

static int next_row(sqlite3_vtab_cursor *base)
{
	struct fact_cursor *cursor = (struct fact_cursor *)base;
	/* Sorted rows lie all over the memory. */
	size_t ahead = ++cursor->at + ROWS_FETCHED_AHEAD;
	for (size_t byte = 0; ahead < cursor->rows.count && byte < sizeof(struct loaded_fact);
	     byte += CACHE_LINE_BYTES)
		__builtin_prefetch((const char *)cursor->rows.items[ahead].fact + byte);
	return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
	const struct fact_cursor *cursor = (struct fact_cursor *)base;
	return cursor->at >= cursor->rows.count;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
	const struct fact_cursor *cursor = (struct fact_cursor *)base;
	union fact_cell cell = fact_read(cursor->rows.items[cursor->at].fact, column,
					 table_of(base)->kind->is_chosen);
	if (fact_columns[column].rule == FACT_REAL_SUM)
		sqlite3_result_double(context, cell.real);
	else if (fact_columns[column].rule == FACT_TEXT_KEY)
		sqlite3_result_text(context, cell.text, -1, SQLITE_STATIC);
	else if (cell.integer != FACT_UNKNOWN)
		sqlite3_result_int64(context, cell.integer);
	return SQLITE_OK;
}

static int give_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid)
{
	*rowid = (sqlite3_int64)((struct fact_cursor *)cursor)->at;
	return SQLITE_OK;
}

struct error *fact_tables_register(struct db *db, struct fact_store *store)
{
	static const sqlite3_module module = {
		.xConnect = connect_table,
		.xBestIndex = plan_query,
		.xDisconnect = disconnect_table,
		.xOpen = open_cursor,
		.xClose = close_cursor,
		.xFilter = start_rows,
		.xNext = next_row,
		.xEof = is_at_end,
		.xColumn = give_column,
		.xRowid = give_rowid,
	};
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (sqlite3_create_module(db->handle, kinds[i].name, &module, store) != SQLITE_OK)
			return db_error(db);
	return NULL;
}
