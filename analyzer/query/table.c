#include "analyzer/query/table.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

struct error *table_create(const char *key, const struct column *columns, struct table **out)
{
	AUTO(table_free) struct table *table = calloc(1, sizeof(*table));
	TRY_ALLOC(table && (table->key = strdup(key)));
	for (; columns && columns->key; columns++)
		TRY(table_add_column(table, columns));
	*out = TAKE(table);
	return NULL;
}

static void clear_cell(struct db_value *cell)
{
	if (cell->type == SQLITE_TEXT)
		free((char *)cell->text);
	*cell = DB_NULL;
}

void table_cut(struct table *table, size_t rows)
{
	if (rows >= table->row_count)
		return;
	while (table->cells.count > rows * table->columns.count)
		clear_cell(&table->cells.items[--table->cells.count]);
	table->rows_cut += table->row_count - rows;
	table->row_count = rows;
}

void table_sift(struct table *table, const bool *keep)
{
	size_t kept = 0;
	for (size_t row = 0; row < table->row_count; row++) {
		if (!keep[row])
			continue;
		struct db_value *from = table_row(table, row), *to = table_row(table, kept++);
		for (size_t i = 0; i < table->columns.count; i++) {
			struct db_value dropped = to[i];
			to[i] = from[i];
			from[i] = dropped;
		}
	}
	table_cut(table, kept);
}

void table_free(struct table *table)
{
	if (!table)
		return;
	table_cut(table, 0);
	vec_free(&table->cells);
	VEC_FOREACH(column, &table->columns) {
		free((char *)column->key);
		free((char *)column->title);
	}
	vec_free(&table->columns);
	notes_clear(&table->notes);
	free(table->key);
	free(table->title);
	free(table);
}

PRINTF_LIKE(1, 0) static char *format_arguments(const char *format, va_list args)
{
	char *text;
	return vasprintf(&text, format, args) < 0 ? NULL : text;
}

struct error *table_set_title(struct table *table, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	char *title = format_arguments(format, args);
	va_end(args);
	TRY_ALLOC(title);
	free(table->title);
	table->title = title;
	return NULL;
}

struct error *table_add_column(struct table *table, const struct column *column)
{
	TRY_ALLOC(vec_push(&table->columns, *column));
	struct column *copy = &table->columns.items[table->columns.count - 1];
	copy->key = strdup(column->key);
	copy->title = strdup(column->title ? column->title : column->key);
	TRY_ALLOC(copy->key && copy->title);
	return NULL;
}

struct column *table_column(const struct table *table, const char *key)
{
	VEC_FOREACH(column, &table->columns)
		if (text_equal(column->key, key))
			return column;
	return NULL;
}

static struct error *set_cell(struct db_value *cell, struct db_value value)
{
	if (value.type == SQLITE_TEXT && value.text)
		TRY_ALLOC(value.text = strdup(value.text));
	else if (value.type != SQLITE_INTEGER && value.type != SQLITE_FLOAT)
		value = DB_NULL;
	clear_cell(cell);
	*cell = value;
	return NULL;
}

struct error *table_add_values(struct table *table, const struct db_value *values, size_t count)
{
	TRY_ALLOC(vec_reserve(&table->cells, table->cells.count + table->columns.count));
	for (size_t i = 0; i < table->columns.count; i++)
		table->cells.items[table->cells.count++] = DB_NULL;
	table->row_count++;
	for (size_t i = 0; i < count && i < table->columns.count; i++)
		TRY(set_cell(&table_row(table, table->row_count - 1)[i], values[i]));
	return NULL;
}

struct error *table_add_keyed(struct table *table, const struct keyed_value *values)
{
	TRY(table_add_values(table, NULL, 0));
	for (; values->key; values++)
		TRY(table_set(table, table->row_count - 1, values->key, values->value));
	return NULL;
}

struct db_value value_of_column(sqlite3_stmt *statement, int column)
{
	switch (sqlite3_column_type(statement, column)) {
	case SQLITE_NULL:
		return DB_NULL;
	case SQLITE_INTEGER:
		return DB_INT(sqlite3_column_int64(statement, column));
	case SQLITE_FLOAT:
		return DB_REAL(sqlite3_column_double(statement, column));
	default: {
		const char *text = (const char *)sqlite3_column_text(statement, column);
		return text ? DB_TEXT(text) : DB_NULL;
	}
	}
}

double value_as_real(struct db_value value)
{
	if (value.type == SQLITE_INTEGER)
		return (double)value.integer;
	return value.type == SQLITE_FLOAT ? value.real : 0;
}

struct error *table_query_values(struct table *table, struct db *db, const char *sql,
				 const struct db_value *values, size_t count)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query_values(db, &rows, sql, values, count));
	int width = sqlite3_column_count(rows.statement);
	AUTO_FREE const struct column **targets = calloc((size_t)width + 1, sizeof(*targets));
	TRY_ALLOC(targets);
	for (int i = 0; i < width; i++) {
		const char *name = sqlite3_column_name(rows.statement, i);
		TRY_ALLOC(name);
		targets[i] = table_column(table, name);
	}
	while (db_next(&rows)) {
		TRY(table_add_values(table, NULL, 0));
		struct db_value *row = table_row(table, table->row_count - 1);
		for (int i = 0; i < width; i++)
			if (targets[i])
				TRY(set_cell(&row[targets[i] - table->columns.items],
					     value_of_column(rows.statement, i)));
	}
	return db_rows_error(&rows);
}

static struct db_value *find_cell(const struct table *table, size_t row, const char *key)
{
	const struct column *column = table_column(table, key);
	if (!column || row >= table->row_count)
		return NULL;
	return &table_row(table, row)[column - table->columns.items];
}

struct error *table_set(struct table *table, size_t row, const char *key, struct db_value value)
{
	struct db_value *cell = find_cell(table, row, key);
	if (!cell)
		return error_new("table %s has no cell %s in row %zu", table->key, key, row);
	return set_cell(cell, value);
}

struct error *table_set_text(struct table *table, size_t row, const char *key, const char *format,
			     ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *text = format_arguments(format, args);
	va_end(args);
	TRY_ALLOC(text);
	return table_set(table, row, key, DB_TEXT(text));
}

struct db_value table_get(const struct table *table, size_t row, const char *key)
{
	const struct db_value *cell = find_cell(table, row, key);
	return cell ? *cell : DB_NULL;
}

int64_t table_int(const struct table *table, size_t row, const char *key)
{
	struct db_value value = table_get(table, row, key);
	return value.type == SQLITE_INTEGER ? value.integer : 0;
}

double table_real(const struct table *table, size_t row, const char *key)
{
	return value_as_real(table_get(table, row, key));
}

const char *table_text(const struct table *table, size_t row, const char *key)
{
	struct db_value value = table_get(table, row, key);
	return value.type == SQLITE_TEXT ? value.text : NULL;
}
