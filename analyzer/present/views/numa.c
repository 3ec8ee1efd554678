#include "analyzer/diagnose/numa/placement.h"
#include "analyzer/diagnose/trial/suggestion.h"
#include "analyzer/present/node_matrix.h"
#include "analyzer/present/residence_tables.h"
#include "analyzer/present/view.h"
#include "analyzer/present/views/numa.sql.h"

static const double LEAST_EXPLAINED_SHARE = 0.01;

static struct error *add_nodes(struct report *report, struct document *document)
{
	const struct column capture = node_matrix_capture_column(report);
	const struct column columns[] = {
		capture,
		{ "host", COLUMN_TEXT, .flags = capture.flags },
		{ "node", COLUMN_NUMBER },
		{ "cpus", COLUMN_TEXT, .flags = DATA_ONLY },
		{ "cpu_list", COLUMN_TEXT, "CPUs", SHOW_ONLY },
		{ "memory_bytes", COLUMN_BYTES, "memory" },
		{ "least_free_bytes", COLUMN_BYTES, "least free" },
		{ "was_full", COLUMN_FLAG, .flags = DATA_ONLY },
		{ "fullness", COLUMN_TEXT, "", SHOW_ONLY | ATTACHED | ALERT },
		{ "distances", COLUMN_JSON, .flags = DATA_ONLY },
		{ "distance_list", COLUMN_TEXT, "distances", SHOW_ONLY },
		{ 0 },
	};
	struct table *table;
	TRY(document_add_table(document, "nodes", columns, &table));
	TRY(table_query(table, report->db, sql_numa_nodes));
	table->data_only = !table->row_count;
	return NULL;
}

static struct error *add_gaps(struct report *report, struct document *document)
{
	static const struct column columns[] = {
		{ "samples", COLUMN_COUNT, "unknown" },
		{ "reason", COLUMN_TEXT, "because" },
		{ 0 },
	};
	struct table *table;
	TRY(document_add_table(document, "unknown_nodes", columns, &table));
	TRY(table_query(table, report->db, sql_numa_gaps));
	table->data_only = !table->row_count;
	return NULL;
}

/* Beneath the rows whose advice is shown. */
static struct error *add_try_commands(struct report *report, struct table *table)
{
	for (size_t row = 0; row < table->row_count; row++) {
		struct finding finding = { .object_id = table_int(table, row, "object_id"),
					   .fix = table_text(table, row, "fix") };
		AUTO_FREE char *command = NULL;
		if (table_text(table, row, "story"))
			TRY(suggestion_command(report, &finding, &command));
		TRY(table_set(table, row, "try", DB_TEXT(command)));
	}
	return NULL;
}

static struct error *add_objects(struct report *report, struct document *document)
{
	static const struct column columns[] = {
		{ "share", COLUMN_SHARE },
		{ "share_error", COLUMN_MARGIN, "", ATTACHED | DIM, 4 },
		{ "object_id", COLUMN_NUMBER, .flags = DATA_ONLY },
		{ "object_kind", COLUMN_TEXT, .flags = DATA_ONLY },
		OBJECT_COLUMNS("object"),
		{ "samples", COLUMN_COUNT, .flags = DATA_ONLY },
		{ "local", COLUMN_COUNT },
		{ "remote", COLUMN_COUNT },
		{ "remote_share", COLUMN_PERCENT, "", ATTACHED },
		{ "unknown", COLUMN_COUNT },
		{ "cached", COLUMN_COUNT, .spare = 1 },
		{ "local_latency", COLUMN_COUNT, "local cycles", .spare = 3 },
		{ "remote_latency", COLUMN_COUNT, "remote cycles", .spare = 3 },
		{ "first_touch", COLUMN_NAME, "first touch", SHOW_ONLY, 2 },
		{ "first_touch_node", COLUMN_NUMBER, .flags = DATA_ONLY },
		{ "first_touch_node_share", COLUMN_PERCENT, .flags = DATA_ONLY },
		{ "first_touch_threads", COLUMN_COUNT, .flags = DATA_ONLY },
		{ "first_touch_tid", COLUMN_NUMBER, .flags = DATA_ONLY },
		{ "first_touch_function", COLUMN_NAME, .flags = DATA_ONLY },
		{ "first_touch_file", COLUMN_PATH, .flags = DATA_ONLY },
		{ "first_touch_line", COLUMN_NUMBER, .flags = DATA_ONLY },
		{ "first_touch_own_function", COLUMN_NAME, .flags = DATA_ONLY },
		{ "first_touch_own_file", COLUMN_PATH, .flags = DATA_ONLY },
		{ "first_touch_own_line", COLUMN_NUMBER, .flags = DATA_ONLY },
		{ "capture_id", COLUMN_NUMBER, .flags = DATA_ONLY },
		{ "diagnosis", COLUMN_TEXT },
		{ "evidence", COLUMN_TEXT, .flags = DATA_ONLY },
		{ "advice", COLUMN_TEXT, .flags = DATA_ONLY },
		{ "fix", COLUMN_TEXT, .flags = DATA_ONLY },
		{ "story", COLUMN_DETAIL, .flags = SHOW_ONLY },
		{ "try", COLUMN_SOURCE },
		{ 0 },
	};
	struct table *table;
	TRY(view_add_ranking(document, MAIN_TABLE, columns, 10, &table));
	TRY(table_query(table, report->db, sql_numa_objects, DB_REAL(LEAST_EXPLAINED_SHARE)));
	TRY(add_try_commands(report, table));
	return table->row_count ? NULL : notes_add(&table->notes, "No sample is in an object.");
}

static struct error *add_moved_threads(struct report *report, struct document *document,
				       bool several_nodes)
{
	const struct column columns[] = {
		node_matrix_capture_column(report),
		{ "thread_id", COLUMN_NUMBER, .flags = DATA_ONLY },
		{ "pid", COLUMN_NUMBER, .flags = DATA_ONLY },
		{ "tid", COLUMN_NUMBER },
		{ "comm", COLUMN_TEXT, "thread" },
		{ "nodes", COLUMN_JSON },
		{ "samples", COLUMN_COUNT },
		{ "away_share", COLUMN_PERCENT, "off its usual node" },
		{ 0 },
	};
	struct table *table;
	TRY(view_add_ranking(document, "moved_threads", columns, 10, &table));
	TRY(table_query(table, report->db, sql_numa_moved_threads));
	table->data_only = !several_nodes || !report->totals.samples;
	return table_set_title(table, table->row_count ? "Threads that moved between nodes"
						       : "No thread was seen on two nodes.");
}

static struct error *add_notes(struct db *db, struct document *document)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_numa_notes));
	while (db_next(&rows))
		TRY(notes_add(&document->notes, "%s", db_text(&rows, "note")));
	return db_rows_error(&rows);
}

static struct error *build(struct report *report, const char *operand __attribute__((unused)),
			   struct document *document)
{
	TRY(placement_diagnose_all(report));
	TRY(add_nodes(report, document));
	bool several_nodes =
		(int64_t)document_table(document, "nodes")->row_count > report->recordings;
	struct table *matrix;
	TRY(node_matrix_add(report, MATRIX_OF_RUN, document, &matrix));
	TRY(add_gaps(report, document));
	TRY(add_objects(report, document));
	TRY(residence_tables_add(report, document));
	TRY(node_matrix_add(report, MATRIX_OF_OBJECTS, document, &matrix));
	matrix->data_only = !several_nodes;
	TRY(node_matrix_add(report, MATRIX_OF_THREADS, document, &matrix));
	TRY(add_moved_threads(report, document, several_nodes));
	TRY(placement_doubt(report, &document->notes));
	return add_notes(report->db, document);
}

const struct view view_numa = {
	.name = "numa",
	.summary = "which node holds each object, who placed it, and the fix",
	.build = build,
};
