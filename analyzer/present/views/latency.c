#include "analyzer/present/view.h"
#include "analyzer/present/views/latency.sql.h"
#include "analyzer/query/code_lines.h"
#include "analyzer/query/spread.h"
#include "analyzer/query/units.h"
#include "base/text.h"

enum {
	ROWS_ON_SCREEN = 10
};

/* clang-format off */
#define LATENCY_COLUMNS                                                                            \
	{ "p50", COLUMN_COUNT },                                                                   \
	{ "p90", COLUMN_COUNT, .spare = 1 },                                                       \
	{ "p99", COLUMN_COUNT },                                                                   \
	{ "mean", COLUMN_COUNT, .spare = 9 },                                                      \
	{ "l1_share", COLUMN_PERCENT, "L1", .spare = 3 },                                          \
	{ "lfb_share", COLUMN_PERCENT, "LFB", .spare = 3 },                                        \
	{ "l2_share", COLUMN_PERCENT, "L2", .spare = 3 },                                          \
	{ "l3_share", COLUMN_PERCENT, "L3", .spare = 3 },                                          \
	{ "ram_share", COLUMN_PERCENT, "RAM", .spare = 3 },                                        \
	{ "remote_level_share", COLUMN_PERCENT, "remote", .spare = 3 },                            \
	{ "other_level_share", COLUMN_PERCENT, "other", .spare = 4 },                              \
	{ "tlb_miss_share", COLUMN_PERCENT, "TLB", .spare = 5 },                                   \
	{ "locked_share", COLUMN_PERCENT, "lock", .spare = 5 },                                    \
	{ "hitm_share", COLUMN_PERCENT, "HITM", .spare = 6 },                                      \
	{ "levels", COLUMN_JSON, .flags = DATA_ONLY },                                             \
	{ "loads", COLUMN_COUNT, .flags = DATA_ONLY },                                             \
	{ "stores", COLUMN_COUNT, .flags = DATA_ONLY },                                            \
	{ "tlb_misses", COLUMN_COUNT, .flags = DATA_ONLY },                                        \
	{ "locked", COLUMN_COUNT, .flags = DATA_ONLY },                                            \
	{ "hitm", COLUMN_COUNT, .flags = DATA_ONLY }
/* clang-format on */

static const struct column object_columns[] = {
	SHARE_COLUMNS,
	{ "samples", COLUMN_COUNT, .spare = 7 },
	{ "object_id", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "object_kind", COLUMN_TEXT, .flags = DATA_ONLY },
	OBJECT_COLUMNS("object"),
	LATENCY_COLUMNS,
	{ 0 },
};

static const struct column code_columns[] = {
	SHARE_COLUMNS, { "samples", COLUMN_COUNT, .spare = 7 }, LINE_COLUMNS, LATENCY_COLUMNS,
	{ 0 },
};

/* Fills the table `latencies`, and says what they are. */
static struct error *read_latencies(struct report *report, struct document *document)
{
	struct db *db = report->db;
	TRY(db_exec(db, sql_create));
	TRY(db_run(db, sql_choose_events, DB_TEXT(report->metric.name)));
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_kind));
	if (!db_next(&rows)) {
		TRY(db_rows_error(&rows));
		return notes_add(&document->warnings,
				 "This capture has no latencies: only PEBS and IBS measure them and"
				 " the cache levels. `loadstone doctor` tells what a machine has.");
	}
	TRY(notes_add(&document->notes,
		      "p50, p90, p99 and mean are %s in cycles. L1 to other: where loads found"
		      " their data. TLB: misses. lock: locked accesses. HITM: taken from another"
		      " core's modified line. All are weighted by period, and leave out PEBS's"
		      " stores.",
		      db_text(&rows, "kind")));
	if (report->filtered || db_int(&rows, "samples") <= SPREAD_ROWS)
		return db_run(db, sql_read_all);
	TRY(notes_add(&document->notes,
		      "Percentiles are estimated from %s evenly spread samples. With a filter, such"
		      " as --object, they come from all.",
		      format_count(SPREAD_ROWS).text));
	TRY(spread_pick(report));
	return db_run(db, sql_read_some);
}

/* A column that holds only zeros would take room from those that tell something. */
static void hide_zero_shares(struct table *table)
{
	VEC_FOREACH(column, &table->columns) {
		bool any = column->kind != COLUMN_PERCENT;
		for (size_t row = 0; !any && row < table->row_count; row++)
			any = table_real(table, row, column->key) > 0;
		if (!any)
			column->flags |= DATA_ONLY;
	}
}

static struct error *add_ranking(struct report *report, bool by_line, struct document *document)
{
	struct table *table;
	TRY(view_add_ranking(document, by_line ? "code" : MAIN_TABLE,
			     by_line ? code_columns : object_columns, ROWS_ON_SCREEN, &table));
	/* The levels are the point here: bars, margins and lines give way to them. */
	table_column(table, "share")->flags &= ~WITH_BAR;
	table_column(table, "share_error")->spare = 8;
	table_column(table, by_line ? "label" : "object_label")->flags |= YIELDS;
	if (by_line)
		table_column(table, "place")->spare = 7;
	TRY(table_query(table, report->db, sql_ranking, DB_INT(by_line)));
	hide_zero_shares(table);
	return NULL;
}

static struct error *build(struct report *report, const char *operand, struct document *document)
{
	(void)operand;
	TRY(code_lines_group(report));
	TRY(read_latencies(report, document));
	TRY(add_ranking(report, false, document));
	return add_ranking(report, true, document);
}

const struct view view_latency = {
	.name = "latency",
	.summary = "cache levels and latency, by object and by line (PEBS, IBS)",
	.build = build,
};
