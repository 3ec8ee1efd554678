#include "analyzer/present/residence_tables.h"

#include "analyzer/present/node_matrix.h"
#include "analyzer/present/residence_tables.sql.h"
#include "analyzer/present/view.h"

enum {
	SHOWN_ROWS = 10,
};

/* A table without rows is left out, except in JSON. */
static struct error *fill(struct table *table, struct db *db, const char *sql, const char *title)
{
	TRY(table_query(table, db, sql));
	table->data_only = !table->row_count;
	return table_set_title(table, "%s", title);
}

static struct error *add_placement(struct report *report, struct document *document)
{
	const struct column columns[] = {
		node_matrix_capture_column(report),
		{ "object_id", COLUMN_NUMBER, .flags = DATA_ONLY },
		{ "object_kind", COLUMN_TEXT, .flags = DATA_ONLY },
		OBJECT_COLUMNS("object"),
		{ "bytes", COLUMN_BYTES, "resident" },
		{ "huge_bytes", COLUMN_BYTES, "in huge pages" },
		{ "nodes", COLUMN_JSON, .flags = DATA_ONLY },
		{ "node_list", COLUMN_PROSE, "on nodes", SHOW_ONLY },
		{ "unknown_bytes", COLUMN_BYTES, .flags = DATA_ONLY },
		{ "estimated", COLUMN_FLAG, .flags = DATA_ONLY },
		{ "policy", COLUMN_TEXT },
		{ "moved_bytes", COLUMN_BYTES, "moved", .spare = 1 },
		{ 0 },
	};
	struct table *table;
	TRY(view_add_ranking(document, "placement", columns, SHOWN_ROWS, &table));
	return fill(table, report->db, sql_resident_objects,
		    "Where the large objects lie, each at the fullest that it was seen");
}

static struct error *add_bouncing_pages(struct report *report, struct document *document)
{
	const struct column columns[] = {
		node_matrix_capture_column(report),
		{ "moves", COLUMN_COUNT },
		{ "object_id", COLUMN_NUMBER, .flags = DATA_ONLY },
		OBJECT_COLUMNS("object"),
		{ "object_offset", COLUMN_OFFSET, "offset" },
		{ "page", COLUMN_HEX, .spare = 2 },
		{ "page_size", COLUMN_BYTES, "size", .spare = 3 },
		{ "nodes", COLUMN_JSON, "between nodes" },
		{ "functions", COLUMN_NAME, "pulled by", .spare = 1 },
		{ 0 },
	};
	struct table *table;
	TRY(view_add_ranking(document, "bouncing_pages", columns, SHOWN_ROWS / 2, &table));
	return fill(table, report->db, sql_bouncing_pages,
		    "Pages that automatic balancing moves back and forth");
}

static struct error *add_policies(struct report *report, struct document *document)
{
	const struct column columns[] = {
		node_matrix_capture_column(report),
		{ "threads", COLUMN_COUNT },
		{ "pid", COLUMN_NUMBER, .flags = DATA_ONLY },
		{ "tid", COLUMN_NUMBER, "such as" },
		{ "comm", COLUMN_TEXT, "thread" },
		{ "cpus", COLUMN_TEXT, "CPU affinity" },
		{ "memory_policy", COLUMN_TEXT, "memory policy" },
		{ "memory_nodes", COLUMN_TEXT, "allowed nodes" },
		{ 0 },
	};
	struct table *table;
	TRY(view_add_ranking(document, "policies", columns, SHOWN_ROWS, &table));
	return fill(table, report->db, sql_thread_policies, "Where threads may run and get memory");
}

static struct error *add_balancing(struct report *report, struct document *document)
{
	static const struct column columns[] = {
		{ "capture_id", COLUMN_NUMBER },	 { "enabled", COLUMN_FLAG },
		{ "hint_faults", COLUMN_COUNT },	 { "moved_pages", COLUMN_COUNT },
		{ "machine_moved_pages", COLUMN_COUNT }, { 0 },
	};
	struct table *table;
	TRY(document_add_table(document, "balancing", columns, &table));
	table->data_only = true;
	return table_query(table, report->db, sql_list_balancing);
}

static struct error *add_notes(struct db *db, struct notes *notes)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_residence_notes));
	while (db_next(&rows))
		TRY(notes_add(notes, "%s", db_text(&rows, "note") ?: ""));
	return db_rows_error(&rows);
}

struct error *residence_tables_add(struct report *report, struct document *document)
{
	TRY(db_exec(report->db, sql_create_recordings));
	TRY(add_placement(report, document));
	TRY(add_bouncing_pages(report, document));
	TRY(add_policies(report, document));
	TRY(add_balancing(report, document));
	return add_notes(report->db, &document->notes);
}
