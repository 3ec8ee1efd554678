#include "analyzer/present/view.h"
#include "analyzer/present/views/code.sql.h"
#include "analyzer/query/code_lines.h"

/* Less of a line is strays, such as the timer's samples that slid in from the line before. */
static const double LEAST_TELLING_PART = 0.1;
static const double LEAST_PART_OF_UPDATE = 0.25;

static const struct column columns[] = {
	SHARE_COLUMNS,
	{ "samples", COLUMN_COUNT, .spare = 5 },
	LINE_COLUMNS,
	{ "ip", COLUMN_HEX, .flags = DATA_ONLY },
	{ "inlined_into", COLUMN_NAME, "inlined into", DIM, 6 },
	{ "op", COLUMN_TEXT, .spare = 4 },
	{ "object_id", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "object", COLUMN_NAME },
	{ "object_share", COLUMN_PERCENT, "", ATTACHED | DIM },
	{ "others", COLUMN_TEXT, "", SHOW_ONLY | ATTACHED | DIM, 7 },
	{ "type", COLUMN_NAME, .flags = DATA_ONLY },
	{ "field", COLUMN_NAME, .flags = DATA_ONLY },
	{ "member", COLUMN_NAME, "field", SHOW_ONLY, 3 },
	{ "objects", COLUMN_JSON, .flags = DATA_ONLY },
	{ 0 },
};

static struct error *build(struct report *report, const char *operand, struct document *document)
{
	(void)operand;
	struct table *table;
	TRY(view_add_ranking(document, MAIN_TABLE, columns, SCREEN_ROWS, &table));
	TRY(code_lines_group(report));
	return table_query(table, report->db, sql_code, DB_REAL(LEAST_TELLING_PART),
			   DB_REAL(LEAST_PART_OF_UPDATE));
}

const struct view view_code = {
	.name = "code",
	.summary = "source lines, with the objects and fields that each one uses",
	.build = build,
};
