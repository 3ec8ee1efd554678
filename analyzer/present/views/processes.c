#include "analyzer/present/program_sums.h"
#include "analyzer/present/view.h"

static const struct column columns[] = {
	SHARE_COLUMNS,
	{ "samples", COLUMN_COUNT, .spare = 4 },
	{ "capture_id", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "host", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "recording", COLUMN_TEXT, "capture", SHOW_ONLY },
	{ "process_id", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "pid", COLUMN_NUMBER },
	{ "inner_pid", COLUMN_NUMBER, "inner pid", .spare = 5 },
	{ "threads", COLUMN_COUNT, .spare = 6 },
	{ "comm", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "program", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "build_id", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "title", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "shown_title", COLUMN_NAME, "process", SHOW_ONLY | ROOMY },
	{ "cgroup", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "shown_cgroup", COLUMN_TEXT, "cgroup", SHOW_ONLY | YIELDS, 2 },
	TASK_DATA_COLUMNS,
	{ 0 },
};

static struct error *build(struct report *report, const char *operand, struct document *document)
{
	(void)operand;
	struct table *table;
	TRY(view_add_ranking(document, MAIN_TABLE, columns, SCREEN_ROWS, &table));
	return program_sums_add(report, false, table);
}

const struct view view_processes = {
	.name = "processes",
	.summary = "each sampled process, by its title, with its hottest object",
	.build = build,
};
