#include <math.h>

#include "analyzer/present/json.h"
#include "analyzer/present/view.h"
#include "analyzer/present/views/timeline.sql.h"
#include "analyzer/query/units.h"
#include "base/number.h"
#include "base/text.h"

enum {
	MOST_SLICES = 64
};

struct time_axis {
	int64_t start_ns, width_ns;
	size_t count;
};

struct series {
	int64_t object_id;
	double costs[MOST_SLICES];
	double samples[MOST_SLICES];
};

static const struct column columns[] = {
	{ "share", COLUMN_SHARE },
	{ "share_error", COLUMN_MARGIN, "", ATTACHED | DIM, 2 },
	{ "store_share", COLUMN_SHARE, "of stores", RESCUES },
	{ "samples", COLUMN_COUNT, .flags = DATA_ONLY },
	{ "object_id", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "object_kind", COLUMN_TEXT, .flags = DATA_ONLY },
	OBJECT_COLUMNS("object"),
	{ "first_ns", COLUMN_DURATION, .flags = DATA_ONLY },
	{ "last_ns", COLUMN_DURATION, .flags = DATA_ONLY },
	{ "slice_shares", COLUMN_JSON, .flags = DATA_ONLY },
	{ "slice_samples", COLUMN_JSON, .flags = DATA_ONLY },
	{ 0 },
};

static const struct column axis_columns[] = {
	{ "start_ns", COLUMN_DURATION },
	{ "width_ns", COLUMN_DURATION },
	{ "count", COLUMN_COUNT },
	{ 0 },
};

/* Slices are whole multiples of the stored ones, which would else beat against them. */
static struct error *choose_axis(struct report *report, struct time_axis *axis)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(report->db, &rows, sql_extent));
	*axis = (struct time_axis){ .width_ns = 1 };
	if (!db_next(&rows) || db_is_null(&rows, "first_ns"))
		return db_rows_error(&rows);
	int64_t first_ns = db_int(&rows, "first_ns"), last_ns = db_int(&rows, "last_ns");
	int64_t unit_ns = report->filtered ? 1 : MAX(db_int(&rows, "unit_ns"), 1);
	if (first_ns < 0 || last_ns < first_ns || MAX(last_ns, unit_ns) > INT64_MAX / 4)
		return NULL;
	axis->start_ns = first_ns / unit_ns * unit_ns;
	axis->width_ns = ((last_ns - axis->start_ns) / unit_ns / MOST_SLICES + 1) * unit_ns;
	axis->count = (size_t)((last_ns - axis->start_ns) / axis->width_ns) + 1;
	return NULL;
}

static struct error *read_series(struct report *report, const struct time_axis *axis,
				 struct map *all)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(report->db, &rows, report->filtered ? sql_slices_of_rows : sql_slices,
		     DB_INT(axis->start_ns), DB_INT(axis->width_ns)));
	while (db_next(&rows)) {
		int64_t object_id = db_int(&rows, "object_id");
		struct series *series = map_insert(all, &object_id, NULL);
		TRY_ALLOC(series);
		int64_t slice = MIN(MAX(db_int(&rows, "slice"), 0), (int64_t)axis->count - 1);
		series->costs[slice] += db_real(&rows, "cost");
		series->samples[slice] += db_real(&rows, "samples");
	}
	return db_rows_error(&rows);
}

/* As parts of `whole`; if that is 0, as whole numbers. */
static json_t *json_of_series(const double *values, size_t count, double whole)
{
	AUTO(json_decref) json_t *array = json_array();
	for (size_t i = 0; i < count; i++)
		if (json_array_append_new(array, whole > 0 && values[i] > 0
							 ? json_real(fmin(values[i] / whole, 1))
							 : json_integer(llround(values[i]))))
			return NULL;
	return TAKE(array);
}

static double peak_of(const double *values)
{
	double peak = 0;
	for (size_t i = 0; i < MOST_SLICES; i++)
		peak = fmax(peak, values[i]);
	return peak;
}

static struct error *fill_row(const struct report *report, const struct series *series,
			      size_t count, struct table *table, size_t row)
{
	const double *drawn = peak_of(series->costs) > 0 ? series->costs : series->samples;
	TRY(table_set_json(table, row, "slice_shares",
			   json_of_series(series->costs, count, report->totals.cost)));
	TRY(table_set_json(table, row, "slice_samples", json_of_series(series->samples, count, 0)));
	return table_set_json(table, row, "strip", json_of_series(drawn, count, peak_of(drawn)));
}

static struct error *add_tables(const struct time_axis *axis, struct document *document,
				struct table **table)
{
	double end_ns = (double)axis->start_ns + (double)axis->width_ns * (double)axis->count;
	AUTO_FREE char *title =
		text_format("%s to %s", format_duration((double)axis->start_ns).text,
			    format_duration(end_ns).text);
	TRY_ALLOC(title);
	TRY(document_add_table(document, "slices", axis_columns, table));
	(*table)->single = (*table)->data_only = true;
	TRY(table_add(*table, { "start_ns", DB_INT(axis->start_ns) },
		      { "width_ns", DB_INT(axis->width_ns) }, { "count", DB_INT(axis->count) }));
	TRY(view_add_ranking(document, MAIN_TABLE, columns, SCREEN_ROWS, table));
	return table_add_column(*table,
				&(struct column){ "strip", COLUMN_SERIES, title, SHOW_ONLY });
}

static struct error *build(struct report *report, const char *operand, struct document *document)
{
	(void)operand;
	struct time_axis axis;
	TRY(choose_axis(report, &axis));
	struct table *table;
	TRY(add_tables(&axis, document, &table));
	TRY(table_query(table, report->db, sql_objects));
	if (!table->row_count)
		return notes_add(&table->notes, "No sample is in a known object.");
	if (!axis.count)
		return notes_add(&table->notes, "These samples have no times.");
	CLEANUP(map_clear) struct map all = MAP_OF(struct series, object_id);
	TRY(read_series(report, &axis, &all));
	for (size_t row = 0; row < table->row_count; row++) {
		const struct series *series =
			map_find(&all, &(int64_t){ table_int(table, row, "object_id") });
		if (series)
			TRY(fill_row(report, series, axis.count, table, row));
	}
	return notes_add(&document->notes,
			 "Each row is scaled to its own peak. --time FROM,TO zooms"
			 " in, here and in any other view.");
}

const struct view view_timeline = {
	.name = "timeline",
	.summary = "when each object is hot",
	.build = build,
};
