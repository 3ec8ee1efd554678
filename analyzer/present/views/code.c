#include "analyzer/present/line_sums.h"
#include "analyzer/present/view.h"
#include "analyzer/present/views/code.sql.h"
#include "analyzer/query/code_lines.h"

static const struct column columns[] = {
	SHARE_COLUMNS,
	{ "samples", COLUMN_COUNT, .spare = 5 },
	LINE_COLUMNS,
	{ "ip", COLUMN_HEX, .flags = DATA_ONLY },
	{ "inlined_into", COLUMN_NAME, .flags = DATA_ONLY },
	{ "host", COLUMN_NAME, "inlined into", SHOW_ONLY | DIM, 6 },
	LINE_USE_COLUMNS,
	{ 0 },
};

static struct error *build(struct report *report, const char *operand, struct document *document)
{
	(void)operand;
	struct table *table;
	TRY(view_add_ranking(document, MAIN_TABLE, columns, SCREEN_ROWS, &table));
	TRY(code_lines_group(report));
	TRY(line_sums_make(report, sql_facts_by_line));
	return table_query(table, report->db, sql_code);
}

const struct view view_code = {
	.name = "code",
	.summary = "source lines, with the objects and fields that each one uses",
	.build = build,
};
