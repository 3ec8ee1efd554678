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

struct row_cursor {
	sqlite3_vtab_cursor base;
	struct row_range rest;
};

struct cell {
	int64_t value;
	bool known;
};

static inline struct cell cell_of(const struct sample_row *row, int column)
{
	switch (column) {
	case 0:
		return (struct cell){ row->time_ns, row->has_time };
	case 1:
		return (struct cell){ row->phase_id, true };
	case 2:
		return (struct cell){ row->cpu, row->cpu >= 0 };
	case 3:
		return (struct cell){ row->access_id, true };
	case 4:
		return (struct cell){ row->instruction_id, row->instruction_id };
	case 5:
		return (struct cell){ row->region_id, row->region_id };
	case 6:
		return (struct cell){ row->offset, row->has_offset };
	case 7:
		return (struct cell){ (int64_t)row->phys_addr, row->phys_addr };
	case 8:
		return (struct cell){ (int64_t)row->period, row->own_period };
	case 9:
		return (struct cell){ (int64_t)row->weight, row->weight };
	case 10:
		return (struct cell){ row->weight2, row->weight2 };
	case 11:
		return (struct cell){ row->frame_id, row->frame_id };
	default:
		return (struct cell){ 0 };
	}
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
	struct row_cursor *made = calloc(1, sizeof(*made));
	*cursor = (sqlite3_vtab_cursor *)made;
	return made ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
	free(cursor);
	return SQLITE_OK;
}

static struct row_range *rest_of(sqlite3_vtab_cursor *cursor)
{
	return &((struct row_cursor *)cursor)->rest;
}

static int next_row(sqlite3_vtab_cursor *cursor)
{
	rest_of(cursor)->next++;
	return SQLITE_OK;
}

static int first_row(sqlite3_vtab_cursor *cursor, int plan, const char *plan_name, int count,
		     sqlite3_value **arguments)
{
	(void)plan, (void)plan_name, (void)count;
	const struct row_range *rows = sqlite3_value_pointer(arguments[0], pointer_type);
	*rest_of(cursor) = rows ? *rows : (struct row_range){ 0 };
	return SQLITE_OK;
}

static int is_past_end(sqlite3_vtab_cursor *cursor)
{
	return rest_of(cursor)->next == rest_of(cursor)->end;
}

/* Without a result, the value is NULL. */
static int read_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column)
{
	struct cell cell = cell_of(rest_of(cursor)->next, column);
	if (cell.known)
		sqlite3_result_int64(result, cell.value);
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

static inline bool column_varies(const struct sample_row *rows, size_t count, int column)
{
	struct cell first = cell_of(rows, column);
	for (size_t i = 1; i < count; i++) {
		struct cell cell = cell_of(&rows[i], column);
		if (cell.known != first.known || (cell.known && cell.value != first.value))
			return true;
	}
	return false;
}

/* For sqlite3_free. NULL when memory ran out. */
static char *statement_for(struct db *db, const struct sample_row *rows, size_t count)
{
	bool varies[COLUMNS];
#pragma GCC unroll COLUMNS
	for (int column = 0; column < COLUMNS; column++)
		varies[column] = column_varies(rows, count, column);
	/* If the named columns are the table's first ones, SQLite need not copy their values. */
	int named = COLUMNS;
	while (!varies[named - 1] && !cell_of(rows, named - 1).known)
		named--;
	sqlite3_str *text = sqlite3_str_new(db->handle);
	sqlite3_str_appendall(text, sql_insert_rows);
	for (int column = 0; column < named; column++)
		sqlite3_str_appendf(text, ", %s", column_names[column]);
	sqlite3_str_appendall(text, ") SELECT NULL");
	for (int column = 0; column < named; column++) {
		struct cell first = cell_of(rows, column);
		if (varies[column])
			sqlite3_str_appendf(text, ", %s", column_names[column]);
		else if (first.known)
			sqlite3_str_appendf(text, ", %lld", (long long)first.value);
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
