#include "analyzer/present/page/sheet.h"

#include "analyzer/query/cell_text.h"
#include "base/number.h"
#include "base/text.h"

enum {
	LONGEST_TEXT_BYTES = 1000,
	LONGEST_DETAIL_BYTES = 20000,
};

static const char *const kind_names[] = {
	[COLUMN_TEXT] = "text",	      [COLUMN_NAME] = "name",	      [COLUMN_PATH] = "path",
	[COLUMN_PROSE] = "prose",     [COLUMN_NUMBER] = "number",     [COLUMN_COUNT] = "count",
	[COLUMN_SHARE] = "share",     [COLUMN_PERCENT] = "percent",   [COLUMN_MARGIN] = "margin",
	[COLUMN_BYTES] = "bytes",     [COLUMN_DURATION] = "duration", [COLUMN_HEX] = "hex",
	[COLUMN_FLAG] = "flag",	      [COLUMN_JSON] = "json",	      [COLUMN_SERIES] = "series",
	[COLUMN_HEADING] = "heading", [COLUMN_DETAIL] = "detail",     [COLUMN_SITE] = "name",
	[COLUMN_SOURCE] = "source",   [COLUMN_OFFSET] = "offset",
};

static json_t *json_of_cut_text(const char *text, int length)
{
	if (!text || strlen(text) <= (size_t)length)
		return json_of_text(text);
	while (length && (text[length] & 0xc0) == 0x80)
		length--;
	AUTO_FREE char *cut = text_format("%.*s…", length, text);
	return cut ? json_of_text(cut) : NULL;
}

json_t *json_of_name(const char *name)
{
	return json_of_cut_text(name, LONGEST_TEXT_BYTES);
}

static json_t *json_of_notes(const struct notes *notes)
{
	AUTO(json_decref) json_t *lines = json_array();
	VEC_FOREACH(line, &notes->lines)
		if (json_array_append_new(lines, json_of_cut_text(*line, LONGEST_TEXT_BYTES)))
			return NULL;
	return TAKE(lines);
}

static json_t *json_of_columns(const struct table *table)
{
	AUTO(json_decref) json_t *columns = json_array();
	VEC_FOREACH(column, &table->columns) {
		const char *kind =
			column->kind < COUNT_OF(kind_names) ? kind_names[column->kind] : "text";
		json_t *described =
			json_pack("[o s o i i]", json_of_text(column->key), kind,
				  json_of_text(column->title), (int)column->flags, column->spare);
		if (json_array_append_new(columns, described))
			return NULL;
	}
	return TAKE(columns);
}

static json_t *json_of_plain_value(const struct column *column, struct db_value value)
{
	if (value.type != SQLITE_TEXT || column->kind == COLUMN_JSON ||
	    column->kind == COLUMN_SERIES || column->kind == COLUMN_SOURCE)
		return json_of_value(column->kind, value);
	return json_of_cut_text(value.text, column->kind == COLUMN_DETAIL ? LONGEST_DETAIL_BYTES
									  : LONGEST_TEXT_BYTES);
}

static json_t *json_of_cell(const struct column *column, struct db_value value)
{
	bool is_reworded = column->kind == COLUMN_JSON || column->kind == COLUMN_PATH;
	if (value.type == SQLITE_NULL ||
	    (value.type == SQLITE_TEXT && (!is_reworded || column->flags & DATA_ONLY)))
		return json_of_plain_value(column, value);
	AUTO_FREE char *text = cell_text(column, value);
	if (!text)
		return NULL;
	return json_pack("{so so}", "v", json_of_plain_value(column, value), "t",
			 json_of_cut_text(text, LONGEST_TEXT_BYTES));
}

static json_t *json_of_cells(const struct table *table, size_t row)
{
	AUTO(json_decref) json_t *cells = json_array();
	const struct db_value *value = table_row(table, row);
	VEC_FOREACH(column, &table->columns)
		if (json_array_append_new(cells, json_of_cell(column, *value++)))
			return NULL;
	return TAKE(cells);
}

struct weighed_row {
	size_t row;
	double share;
	int64_t samples;
};

static int by_weight(const void *left, const void *right)
{
	const struct weighed_row *a = left, *b = right;
	return COMPARE(b->share, a->share) ?: COMPARE(b->samples, a->samples) ?: COMPARE(a->row, b->row);
}

static int by_row(const void *left, const void *right)
{
	const struct weighed_row *a = left, *b = right;
	return COMPARE(a->row, b->row);
}

/* A ranking keeps its head. Another table, such as a struct's fields, keeps its hottest rows. */
static json_t *json_of_rows(const struct table *table, size_t count)
{
	AUTO_VEC VEC(struct weighed_row) kept = { 0 };
	for (size_t row = 0; row < (table->screen_rows ? count : table->row_count); row++)
		if (!vec_push(&kept, (struct weighed_row){ row, table_real(table, row, "share"),
							   table_int(table, row, "samples") }))
			return NULL;
	vec_sort(&kept, by_weight);
	kept.count = count;
	vec_sort(&kept, by_row);
	AUTO(json_decref) json_t *rows = json_array();
	VEC_FOREACH(it, &kept)
		if (json_array_append_new(rows, json_of_cells(table, it->row)))
			return NULL;
	return TAKE(rows);
}

static json_t *json_of_sheet_table(const struct table *table, size_t most_rows)
{
	size_t count = MIN(table->row_count, most_rows);
	size_t more = table->row_count - count + table->rows_cut;
	AUTO(json_decref) json_t *rows = json_of_rows(table, count);
	return json_pack("{ss so sb sI sI so so sO}", "key", table->key, "title",
			 json_of_cut_text(table->title, LONGEST_TEXT_BYTES), "hidden",
			 table->data_only, "screen_rows", (json_int_t)table->screen_rows, "more",
			 (json_int_t)more, "notes", json_of_notes(&table->notes), "columns",
			 json_of_columns(table), "rows", rows);
}

json_t *sheet_of_document(const struct document *document, size_t most_rows)
{
	AUTO(json_decref) json_t *tables = json_array();
	VEC_FOREACH(table, &document->tables)
		if (json_array_append_new(tables, json_of_sheet_table(*table, most_rows)))
			return NULL;
	return json_pack("{so so so sO}", "headlines", json_of_notes(&document->headlines),
			 "warnings", json_of_notes(&document->warnings), "notes",
			 json_of_notes(&document->notes), "tables", tables);
}
