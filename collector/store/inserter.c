/*
 * SQLite's time goes by the values that it is handed, and many columns have one value in all the
 * rows of a batch. So each batch gets a statement of its own, which has those as constants.
 */
#include "collector/store/inserter.h"

#include "collector/store/writer.sql.h"

enum {
	COLUMNS = 12, /* of the virtual table, before the hidden one that takes the rows */
};

/* SQLite checks this name when it passes a pointer. */
static const char pointer_type[] = "row_range";

struct row_range {
	const struct sample_row *next, *end;
};

/* After the id, in the order of both sample_rows and the virtual table. */
static const char *const column_names[COLUMNS] = {
	"time_ns", "phase_id",	"cpu",	  "access_id", "instruction_id", "region_id",
	"offset",  "phys_addr", "period", "weight",    "weight2",	 "frame_id",
};

/* One row, by column. */
struct cells {
	int64_t values[COLUMNS];
	bool known[COLUMNS];
};

struct row_cursor {
	sqlite3_vtab_cursor base;
	struct row_range rest;
	struct cells cells;
	bool is_past_end;
};

static inline void put(struct cells *cells, int column, bool known, int64_t value)
{
	cells->values[column] = known ? value : 0;
	cells->known[column] = known;
}

static inline void spread(const struct sample_row *row, struct cells *cells)
{
	int column = 0;
	put(cells, column++, row->has_time, row->time_ns);
	put(cells, column++, true, row->phase_id);
	put(cells, column++, row->cpu >= 0, row->cpu);
	put(cells, column++, true, row->access_id);
	put(cells, column++, row->instruction_id, row->instruction_id);
	put(cells, column++, row->region_id, row->region_id);
	put(cells, column++, row->has_offset, row->offset);
	put(cells, column++, row->phys_addr, (int64_t)row->phys_addr);
	put(cells, column++, row->own_period, (int64_t)row->period);
	put(cells, column++, row->weight, (int64_t)row->weight);
	put(cells, column++, row->weight2, row->weight2);
	put(cells, column, row->frame_id, row->frame_id);
}

static int connect_table(sqlite3 *handle, void *context, int count, const char *const *arguments,
			 sqlite3_vtab **table, char **message)
{
	(void)context, (void)count, (void)arguments, (void)message;
	int status = sqlite3_declare_vtab(handle, sql_declare_new_rows);
	if (status != SQLITE_OK)
		return status;
	return (*table = calloc(1, sizeof(**table))) ? SQLITE_OK : SQLITE_NOMEM;
}

static int disconnect_table(sqlite3_vtab *table)
{
	free(table);
	return SQLITE_OK;
}

/* The only constraint is the table's argument. */
static int plan_query(sqlite3_vtab *table, sqlite3_index_info *plan)
{
	(void)table;
	if (plan->nConstraint != 1 || !plan->aConstraint[0].usable)
		return SQLITE_CONSTRAINT;
	plan->aConstraintUsage[0].argvIndex = 1;
	plan->aConstraintUsage[0].omit = true;
	return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor)
{
	(void)table;
	return (*cursor = calloc(1, sizeof(struct row_cursor))) ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
	free(cursor);
	return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *base)
{
	struct row_cursor *cursor = (struct row_cursor *)base;
	cursor->is_past_end = cursor->rest.next == cursor->rest.end;
	if (!cursor->is_past_end)
		spread(cursor->rest.next++, &cursor->cells);
	return SQLITE_OK;
}

static int first_row(sqlite3_vtab_cursor *cursor, int plan, const char *plan_name, int count,
		     sqlite3_value **arguments)
{
	(void)plan, (void)plan_name, (void)count;
	const struct row_range *rows = sqlite3_value_pointer(arguments[0], pointer_type);
	((struct row_cursor *)cursor)->rest = rows ? *rows : (struct row_range){ 0 };
	return next_row(cursor);
}

static int is_past_end(sqlite3_vtab_cursor *cursor)
{
	return ((struct row_cursor *)cursor)->is_past_end;
}

/* Without a result, the value is NULL. */
static int read_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column)
{
	const struct cells *cells = &((struct row_cursor *)cursor)->cells;
	if (column < COLUMNS && cells->known[column])
		sqlite3_result_int64(result, cells->values[column]);
	return SQLITE_OK;
}

struct error *inserter_register(struct db *db)
{
	static const sqlite3_module module = {
		.xConnect = connect_table,
		.xDisconnect = disconnect_table,
		.xBestIndex = plan_query,
		.xOpen = open_cursor,
		.xClose = close_cursor,
		.xFilter = first_row,
		.xNext = next_row,
		.xEof = is_past_end,
		.xColumn = read_column,
	};
	int status = sqlite3_create_module(db->handle, "new_rows", &module, NULL);
	return status == SQLITE_OK ? NULL : db_error(db);
}

static void find_varying(const struct cells *first, const struct sample_row *rows, size_t count,
			 bool varies[COLUMNS])
{
	uint64_t differences[COLUMNS] = { 0 };
	for (size_t i = 0; i < count; i++) {
		struct cells cells;
		spread(&rows[i], &cells);
#pragma GCC unroll COLUMNS
		for (int column = 0; column < COLUMNS; column++)
			differences[column] |=
				(uint64_t)(cells.values[column] ^ first->values[column]) |
				(cells.known[column] ^ first->known[column]);
	}
	for (int column = 0; column < COLUMNS; column++)
		varies[column] = differences[column];
}

/* For sqlite3_free. NULL when memory ran out. */
static char *statement_for(struct db *db, const struct sample_row *rows, size_t count)
{
	struct cells first;
	bool varies[COLUMNS];
	spread(rows, &first);
	find_varying(&first, rows, count, varies);
	/* If the named columns are the table's first ones, SQLite need not copy their values. */
	int named = COLUMNS;
	while (!varies[named - 1] && !first.known[named - 1])
		named--;
	sqlite3_str *text = sqlite3_str_new(db->handle);
	sqlite3_str_appendall(text, sql_insert_rows);
	for (int column = 0; column < named; column++)
		sqlite3_str_appendf(text, ", %s", column_names[column]);
	sqlite3_str_appendall(text, ") SELECT NULL");
	for (int column = 0; column < named; column++) {
		if (varies[column])
			sqlite3_str_appendf(text, ", %s", column_names[column]);
		else if (first.known[column])
			sqlite3_str_appendf(text, ", %lld", (long long)first.values[column]);
		else
			sqlite3_str_appendall(text, ", NULL");
	}
	sqlite3_str_appendall(text, " FROM new_rows(?)");
	return sqlite3_str_finish(text);
}

struct error *inserter_insert(struct db *db, const struct sample_row *rows, size_t count)
{
	if (!count)
		return NULL;
	char *sql = statement_for(db, rows, count);
	TRY_ALLOC(sql);
	struct row_range range = { rows, rows + count };
	sqlite3_stmt *statement = NULL;
	bool stored = sqlite3_prepare_v2(db->handle, sql, -1, &statement, NULL) == SQLITE_OK &&
		      sqlite3_bind_pointer(statement, 1, &range, pointer_type, NULL) == SQLITE_OK &&
		      sqlite3_step(statement) == SQLITE_DONE;
	struct error *error = stored ? NULL : db_error(db);
	sqlite3_finalize(statement);
	sqlite3_free(sql);
	return error;
}
