#include "analyzer/present/view.h"
#include "analyzer/present/views/captures.sql.h"

static const struct column columns[] = {
	{ "id", COLUMN_NUMBER },
	{ "share", COLUMN_SHARE },
	{ "samples", COLUMN_COUNT },
	{ "lost", COLUMN_COUNT },
	{ "throttled", COLUMN_COUNT, .flags = DATA_ONLY },
	{ "not_memory", COLUMN_COUNT, .flags = DATA_ONLY },
	{ "complete", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "duration_ns", COLUMN_DURATION, "duration", .spare = 2 },
	{ "host", COLUMN_TEXT },
	{ "source", COLUMN_TEXT },
	{ "command", COLUMN_TEXT },
	{ "mode", COLUMN_TEXT, .spare = 3 },
	{ "kernel", COLUMN_TEXT, .spare = 5 },
	{ "cpu_model", COLUMN_TEXT, "CPU", .spare = 4 },
	{ 0 },
};

static const struct column event_columns[] = {
	{ "capture_id", COLUMN_NUMBER, "id" },
	{ "samples", COLUMN_COUNT },
	{ "event", COLUMN_TEXT },
	{ "period", COLUMN_COUNT },
	{ "frequency_hz", COLUMN_COUNT, "Hz" },
	{ "weight_kind", COLUMN_TEXT, "weight" },
	{ 0 },
};

static const struct column note_columns[] = {
	{ "capture_id", COLUMN_NUMBER, "id" },
	{ "note", COLUMN_PROSE },
	{ 0 },
};

static struct error *build(struct report *report, const char *operand, struct document *document)
{
	(void)operand;
	struct table *table;
	TRY(view_add_ranking(document, MAIN_TABLE, columns, SCREEN_ROWS, &table));
	TRY(table_query(table, report->db, sql_captures, DB_INT(report->filtered)));
	TRY(view_add_ranking(document, "events", event_columns, SCREEN_ROWS, &table));
	TRY(table_query(table, report->db, sql_events, DB_INT(report->filtered)));
	TRY(notes_add(&table->notes, "--metric takes: %s.", report->metric.choices));
	TRY(document_add_table(document, "capture_notes", note_columns, &table));
	return table_query(table, report->db, sql_notes);
}

const struct view view_captures = {
	.name = "captures",
	.summary = "the recordings in the file, their events and all their notes",
	.off_page = true,
	.build = build,
};
