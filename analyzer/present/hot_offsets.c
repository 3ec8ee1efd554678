/*
 * A fact has only the range and the stride of its offsets. So the facts suggest strides, and the
 * figures come from the samples themselves unless each of an object's facts is at one offset.
 */
#include "analyzer/present/hot_offsets.h"

#include "analyzer/present/hot_offsets.sql.h"
#include "analyzer/present/view.h"
#include "analyzer/query/code_lines.h"
#include "analyzer/query/spread.h"
#include "analyzer/query/units.h"

enum {
	OFFSETS_ON_SCREEN = 10,
	MOST_ROWS_READ = 2 * SPREAD_ROWS,
	LEAST_PICKS = 100, /* of an object, to estimate parts of it */
};

struct error *hot_offsets_find(struct report *report)
{
	struct db *db = report->db;
	if (TAKE_OR(report->has_hot_offsets, true))
		return NULL;
	int64_t rows, unsettled;
	TRY(db_integer(db, &rows, sql_count_rows));
	TRY(db_exec(db, sql_sum_facts));
	if (rows > MOST_ROWS_READ)
		TRY(db_run(db, sql_drop_small_objects, DB_INT(rows / SPREAD_ROWS * LEAST_PICKS)));
	TRY(db_integer(db, &unsettled, sql_any_unsettled));
	if (unsettled && rows > MOST_ROWS_READ) {
		TRY(spread_pick(report));
		TRY(db_exec(db, sql_sum_some_rows));
	} else if (unsettled) {
		TRY(db_exec(db, sql_sum_all_rows));
	}
	return db_exec(db, sql_choose);
}

struct error *hot_offsets_add(struct report *report, struct document *document)
{
	static const struct column columns[] = {
		SHARE_COLUMNS,
		{ "samples", COLUMN_COUNT, .spare = 3 },
		{ "object_id", COLUMN_NUMBER, .flags = DATA_ONLY },
		OBJECT_COLUMNS("object"),
		{ "offset", COLUMN_OFFSET },
		{ "stride", COLUMN_NUMBER, "mod" },
		{ "width", COLUMN_NUMBER, "bytes", .spare = 2 },
		{ "function", COLUMN_NAME, .flags = DATA_ONLY },
		{ "own_function", COLUMN_NAME, .flags = DATA_ONLY },
		{ "lead_function", COLUMN_NAME, "mostly from", SHOW_ONLY, 4 },
		{ 0 },
	};
	struct table *table;
	int64_t estimated;
	TRY(view_add_ranking(document, "offsets", columns, OFFSETS_ON_SCREEN, &table));
	TRY(hot_offsets_find(report));
	TRY(code_lines_group(report));
	TRY(table_query(table, report->db, sql_offsets));
	if (!table->row_count)
		return NULL;
	TRY(db_integer(report->db, &estimated, sql_is_estimated));
	if (estimated)
		TRY(notes_add(&table->notes, "Offsets are estimated from %s evenly spread samples.",
			      format_count(SPREAD_ROWS).text));
	return table_set_title(table, "Hot offsets in data without a type");
}
