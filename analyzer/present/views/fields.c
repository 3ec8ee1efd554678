#include "analyzer/present/hot_offsets.h"
#include "analyzer/present/object_ranking.h"
#include "analyzer/present/trust.h"
#include "analyzer/present/view.h"
#include "analyzer/present/views/fields.sql.h"
#include "analyzer/query/code_lines.h"
#include "analyzer/query/units.h"

static const struct column columns[] = {
	SHARE_COLUMNS,
	{ "samples", COLUMN_COUNT, .spare = 4 },
	{ "type", COLUMN_NAME, .flags = DATA_ONLY },
	{ "field", COLUMN_NAME, .flags = DATA_ONLY },
	{ "member", COLUMN_NAME, "field", SHOW_ONLY },
	{ "offset", COLUMN_NUMBER, .spare = 7 },
	{ "size", COLUMN_NUMBER, .spare = 8 },
	{ "loads", COLUMN_COUNT, .spare = 6 },
	{ "stores", COLUMN_COUNT, .spare = 6 },
	{ "threads", COLUMN_COUNT, .spare = 5 },
	{ "object_id", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "object_kind", COLUMN_TEXT, .flags = DATA_ONLY },
	OBJECT_COLUMNS("mostly in"),
	{ "object_share", COLUMN_PERCENT, "", ATTACHED | DIM, 3 },
	{ "function", COLUMN_NAME, .flags = DATA_ONLY },
	{ "own_function", COLUMN_NAME, .flags = DATA_ONLY },
	{ "lead_function", COLUMN_NAME, "mostly from", SHOW_ONLY, 9 },
	{ 0 },
};

static struct error *build(struct report *report, const char *operand, struct document *document)
{
	(void)operand;
	const struct totals *totals = &report->totals;
	struct table *table;
	TRY(view_add_ranking(document, MAIN_TABLE, columns, SCREEN_ROWS, &table));
	TRY(code_lines_group(report));
	TRY(table_query(table, report->db, sql_fields));
	if (totals->typed < totals->samples)
		TRY(notes_add(
			&table->notes, "%s of the samples have a type.",
			format_percent((double)totals->typed / (double)totals->samples).text));
	TRY(hot_offsets_add(report, document));
	/* A few stray offsets would only distract from the names. */
	struct table *offsets = document_table(document, "offsets");
	offsets->data_only = table->row_count && table_real(offsets, 0, "share") < 0.02;
	TRY(object_ranking_advise_names(report, document));
	return trust_add_notes(report, document);
}

const struct view view_fields = {
	.name = "fields",
	.summary = "each type's fields, across all objects",
	.off_page = true,
	.build = build,
};
