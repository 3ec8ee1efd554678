#include "schema/table_list.h"

#include "base/text.h"
#include "schema/merge.sql.h"

static int find_table(const struct table_list *list, const char *name)
{
	VEC_FOREACH(table, &list->tables)
		if (text_equal(table->name, name))
			return (int)(table - list->tables.items);
	return -1;
}

static struct error *read_columns(const struct table_list *list, struct table_shape *table,
				  struct db *db)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_merge_columns, DB_TEXT(table->name)));
	for (int index = 0; db_next(&rows); index++) {
		bool is_id = db_int(&rows, "is_id");
		const char *name = db_text(&rows, "name");
		TRY_ALLOC(name && vec_reserve(&table->columns, table->columns.count + 1));
		struct table_column *column = &table->columns.items[table->columns.count++];
		column->target =
			find_table(list, is_id ? table->name : db_text(&rows, "refers_to"));
		TRY_ALLOC(column->name = strdup(name));
		if (is_id)
			table->id_column = index;
		if (text_equal(name, "identity"))
			table->identity_column = index;
	}
	return db_rows_error(&rows);
}

struct error *table_list_read(struct table_list *list, struct db *db)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_merge_tables));
	while (db_next(&rows)) {
		const char *name = db_text(&rows, "name");
		TRY_ALLOC(name && vec_reserve(&list->tables, list->tables.count + 1));
		struct table_shape *table = &list->tables.items[list->tables.count++];
		*table = (struct table_shape){ .id_column = -1, .identity_column = -1 };
		TRY_ALLOC(table->name = strdup(name));
	}
	TRY(db_rows_error(&rows));
	VEC_FOREACH(table, &list->tables)
		TRY(read_columns(list, table, db));
	return NULL;
}

void table_list_clear(struct table_list *list)
{
	VEC_FOREACH(table, &list->tables) {
		VEC_FOREACH(column, &table->columns)
			free(column->name);
		vec_free(&table->columns);
		free(table->name);
	}
	vec_free(&list->tables);
}

/* Consumes `text`. */
static struct error *prepare(struct db *db, sqlite3_str *text, sqlite3_stmt **statement)
{
	char *sql = sqlite3_str_finish(text);
	TRY_ALLOC(sql);
	int status = sqlite3_prepare_v2(db->handle, sql, -1, statement, NULL);
	sqlite3_free(sql);
	return status == SQLITE_OK ? NULL : db_error(db);
}

struct error *table_prepare_select(const struct table_shape *table, struct db *db,
				   sqlite3_stmt **statement)
{
	sqlite3_str *text = sqlite3_str_new(NULL);
	/* Qualified, or SQLite would read the quoted name of a missing column as a string. */
	VEC_FOREACH(column, &table->columns)
		sqlite3_str_appendf(text, "%s t.\"%w\"",
				    column == table->columns.items ? "SELECT" : ",", column->name);
	sqlite3_str_appendf(text, " FROM \"%w\" t", table->name);
	return prepare(db, text, statement);
}

struct error *table_prepare_insert(const struct table_shape *table, struct db *db, size_t rows,
				   sqlite3_stmt **statement)
{
	sqlite3_str *text = sqlite3_str_new(NULL);
	/* OR FAIL spares SQLite a journal for each statement. */
	sqlite3_str_appendf(text, "INSERT OR FAIL INTO \"%w\" VALUES", table->name);
	for (size_t row = 0; row < rows; row++) {
		sqlite3_str_appendall(text, row ? ",(?" : "(?");
		for (size_t column = 1; column < table->columns.count; column++)
			sqlite3_str_appendall(text, ",?");
		sqlite3_str_appendall(text, ")");
	}
	return prepare(db, text, statement);
}

struct error *table_largest_id(const struct table_shape *table, struct db *db, int64_t *id)
{
	*id = 0;
	if (table->id_column < 0)
		return NULL;
	sqlite3_str *text = sqlite3_str_new(NULL);
	sqlite3_str_appendf(text, "SELECT max(\"%w\") AS id FROM \"%w\"",
			    table->columns.items[table->id_column].name, table->name);
	AUTO_ROWS struct db_rows rows = { .db = db };
	TRY(prepare(db, text, &rows.statement));
	if (db_next(&rows))
		*id = db_int(&rows, "id");
	return db_rows_error(&rows);
}
