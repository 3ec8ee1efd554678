#include "analyzer/present/program_sums.h"
#include "analyzer/present/view.h"

static const struct column columns[] = {
	SHARE_COLUMNS,
	{ "samples", COLUMN_COUNT, .spare = 4 },
	{ "processes", COLUMN_COUNT, .spare = 2 },
	{ "threads", COLUMN_COUNT, .spare = 5 },
	{ "name", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "label", COLUMN_TEXT, "program", SHOW_ONLY },
	{ "program", COLUMN_TEXT, "path", DIM | YIELDS, 6 },
	{ "build_id", COLUMN_TEXT, .flags = DATA_ONLY },
	TASK_DATA_COLUMNS,
	{ 0 },
};

static struct error *build(struct report *report, const char *operand, struct document *document)
{
	(void)operand;
	struct table *table;
	TRY(view_add_ranking(document, MAIN_TABLE, columns, SCREEN_ROWS, &table));
	return program_sums_add(report, true, table);
}

const struct view view_programs = {
	.name = "programs",
	.summary = "each program, over all its processes",
	.build = build,
};
