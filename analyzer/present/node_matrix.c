#include "analyzer/present/node_matrix.h"

#include <stdio.h>

#include "analyzer/present/json.h"
#include "analyzer/present/node_matrix.sql.h"
#include "analyzer/query/units.h"

static const struct {
	const char *key, *title;
	size_t screen_rows;
	struct column columns[5];
} scopes[] = {
	[MATRIX_OF_RUN] = { "matrix", "Samples, by the CPU's node and the memory's node" },
	[MATRIX_OF_OBJECTS] = { "object_matrix",
				"By object",
				10,
				{ { "object_id", COLUMN_NUMBER, .flags = DATA_ONLY },
				  OBJECT_COLUMNS("object") } },
	[MATRIX_OF_THREADS] = { "thread_matrix",
				"By thread",
				10,
				{ { "thread_id", COLUMN_NUMBER, .flags = DATA_ONLY },
				  { "pid", COLUMN_NUMBER, .flags = DATA_ONLY },
				  { "tid", COLUMN_NUMBER },
				  { "comm", COLUMN_TEXT, "thread" } } },
};

static const struct column leading_columns[] = {
	{ "cpu_node", COLUMN_NUMBER, "from node" },
	{ "memory", COLUMN_JSON, .flags = DATA_ONLY },
	{ 0 },
};

static const struct column trailing_columns[] = {
	{ "unknown", COLUMN_COUNT },
	{ "remote_share", COLUMN_PERCENT, "remote" },
	{ "local_latency", COLUMN_COUNT, "local cycles", .spare = 2 },
	{ "remote_latency", COLUMN_COUNT, "remote cycles", .spare = 2 },
	{ 0 },
};

struct column node_matrix_capture_column(const struct report *report)
{
	return (struct column){ "capture_id", COLUMN_NUMBER, "capture",
				report->recordings > 1 ? 0 : DATA_ONLY };
}

static struct error *add_columns(struct table *table, const struct column *columns)
{
	for (; columns->key; columns++)
		TRY(table_add_column(table, columns));
	return NULL;
}

static struct short_text node_key(const char *node)
{
	struct short_text key;
	snprintf(key.text, sizeof(key.text), "to %s", node);
	return key;
}

/* A terminal gets a column for each memory node, where JSON has the object `memory`. */
static struct error *add_node_columns(struct table *table, struct db *db)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_memory_nodes));
	while (db_next(&rows)) {
		const char *node = db_text(&rows, "mem_node");
		TRY_ALLOC(node);
		TRY(table_add_column(table, &(struct column){ node_key(node).text, COLUMN_COUNT,
							      .flags = SHOW_ONLY, .spare = 1 }));
	}
	return db_rows_error(&rows);
}

static struct error *fill_node_columns(struct table *table, size_t row)
{
	AUTO(json_decref) json_t *memory = json_loads(table_text(table, row, "memory"), 0, NULL);
	TRY_ALLOC(memory);
	const char *node;
	json_t *samples;
	json_object_foreach(memory, node, samples)
	{
		TRY(table_set(table, row, node_key(node).text,
			      DB_INT(json_integer_value(samples))));
	}
	return NULL;
}

struct error *node_matrix_add(struct report *report, enum node_matrix_scope scope,
			      struct document *document, struct table **table)
{
	const struct column first[] = { node_matrix_capture_column(report), { 0 } };
	TRY(document_add_table(document, scopes[scope].key, first, table));
	(*table)->screen_rows = scopes[scope].screen_rows;
	TRY(table_set_title(*table, "%s", scopes[scope].title));
	TRY(add_columns(*table, scopes[scope].columns));
	TRY(add_columns(*table, leading_columns));
	TRY(add_node_columns(*table, report->db));
	TRY(add_columns(*table, trailing_columns));
	TRY(table_query(*table, report->db, sql_matrix, DB_INT(scope)));
	for (size_t row = 0; row < (*table)->row_count; row++)
		TRY(fill_node_columns(*table, row));
	return NULL;
}
