#include "analyzer/present/view.h"
#include "analyzer/present/views/threads.sql.h"
#include "base/number.h"

static const struct column columns[] = {
	SHARE_COLUMNS,
	{ "samples", COLUMN_COUNT },
	{ "capture_id", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "host", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "recording", COLUMN_TEXT, "capture", SHOW_ONLY },
	{ "thread_id", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "pid", COLUMN_NUMBER, .spare = 1 },
	{ "tid", COLUMN_NUMBER },
	{ "comm", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "title", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "name", COLUMN_NAME, "comm", SHOW_ONLY },
	{ "lifetime_ns", COLUMN_DURATION, "lived", .spare = 5 },
	TASK_DATA_COLUMNS,
	{ 0 },
};

static struct error *build(struct report *report, const char *operand, struct document *document)
{
	(void)operand;
	struct table *table;
	TRY(view_add_ranking(document, MAIN_TABLE, columns, SCREEN_ROWS, &table));
	TRY(db_exec(report->db, sql_sum_tasks));
	int64_t tasks;
	TRY(db_integer(report->db, &tasks, sql_count_tasks));
	size_t rows = MIN((size_t)tasks, report->wishes.most_rows ?: SIZE_MAX);
	table->rows_cut = (size_t)tasks - rows;
	return table_query(table, report->db, sql_threads, DB_INT(report->recordings > 1),
			   DB_INT(rows));
}

const struct view view_threads = {
	.name = "threads",
	.summary = "every task, with the object that it uses most",
	.build = build,
};
