#include "analyzer/present/hot_offsets.h"
#include "analyzer/present/object_ranking.h"
#include "analyzer/present/trust.h"
#include "analyzer/present/view.h"
#include "analyzer/present/views/objects.sql.h"
#include "analyzer/query/units.h"
#include "base/text.h"

enum {
	LARGE_BYTES = 1 << 20,
	UNSAMPLED_ON_SCREEN = 5,
	STACKS_SHOWN = 3,
};

static const struct column columns[] = {
	SHARE_COLUMNS,
	{ "samples", COLUMN_COUNT, .spare = 4 },
	{ "size", COLUMN_BYTES },
	{ "blocks", COLUMN_COUNT, .spare = 6 },
	{ "stacks", COLUMN_COUNT, .flags = DATA_ONLY },
	{ "bytes", COLUMN_BYTES, .flags = DATA_ONLY },
	{ "object_id", COLUMN_NUMBER, "id", DIM, 8 },
	{ "object_kind", COLUMN_TEXT, "kind", DIM, 3 },
	RANKED_OBJECT_COLUMNS,
	{ "capture_id", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "recording", COLUMN_TEXT, "only in", SHOW_ONLY },
	{ "type", COLUMN_NAME, .spare = 1 },
	{ "type_source", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "type_confidence", COLUMN_PERCENT, .flags = DATA_ONLY },
	{ "field", COLUMN_NAME, .flags = DATA_ONLY },
	{ "field_share", COLUMN_PERCENT, .flags = DATA_ONLY },
	{ "hot_offset", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "hot_offset_stride", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "hottest", COLUMN_NAME, "hottest field", SHOW_ONLY, 1 },
	{ "hottest_share", COLUMN_PERCENT, "", SHOW_ONLY | ATTACHED | DIM },
	{ "loads", COLUMN_COUNT, .flags = DATA_ONLY },
	{ "stores", COLUMN_COUNT, .flags = DATA_ONLY },
	{ "threads", COLUMN_COUNT, .spare = 7 },
	{ "remote_share", COLUMN_PERCENT, "remote", .spare = 5 },
	{ "module", COLUMN_PATH, .flags = DATA_ONLY },
	{ "function", COLUMN_NAME, .flags = DATA_ONLY },
	{ "file", COLUMN_PATH, .flags = DATA_ONLY },
	{ "line", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "heading", COLUMN_HEADING, .flags = SHOW_ONLY },
	{ "is_notable", COLUMN_FLAG, .flags = SHOW_ONLY | DATA_ONLY | RESCUES },
	{ 0 },
};

static const struct column stack_columns[] = {
	{ "heading", COLUMN_HEADING, .flags = SHOW_ONLY },
	{ "object_id", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "depth", COLUMN_NUMBER, "" },
	{ "function", COLUMN_NAME, .flags = DATA_ONLY },
	{ "label", COLUMN_NAME, "function", SHOW_ONLY },
	{ "file", COLUMN_PATH, .flags = DATA_ONLY },
	{ "line", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "place", COLUMN_NAME, "line", SHOW_ONLY },
	{ "module", COLUMN_PATH, .flags = DIM, 1 },
	{ 0 },
};

static struct error *add_unsampled(struct report *report, struct table *table)
{
	size_t first = table->row_count;
	TRY(table_query(table, report->db, sql_unsampled, DB_INT(LARGE_BYTES),
			DB_INT(UNSAMPLED_ON_SCREEN)));
	if (table->row_count == first)
		return NULL;
	return table_set(table, first, "heading", DB_TEXT("large, and never sampled"));
}

static struct error *add_stacks(struct report *report, const struct table *objects,
				struct document *document)
{
	struct table *stacks;
	TRY(document_add_table(document, "stacks", stack_columns, &stacks));
	for (size_t row = 0; row < objects->row_count && row < STACKS_SHOWN; row++) {
		TRY(table_query(stacks, report->db, sql_stack,
				table_get(objects, row, "object_id")));
		int64_t count = table_int(objects, row, "stacks");
		if (count > 1)
			TRY(notes_add(
				&stacks->notes,
				"%s is allocated through %s stacks, and this is the most sampled.",
				table_text(objects, row, "object_label") ?: "?",
				format_count(count).text));
	}
	return stacks->row_count ? table_set_title(stacks, "Allocated at") : NULL;
}

static struct error *build(struct report *report, const char *operand, struct document *document)
{
	(void)operand;
	struct table *table;
	TRY(view_add_ranking(document, MAIN_TABLE, columns, SCREEN_ROWS, &table));
	TRY(object_ranking_add(report, table));
	if (report->totals.addressed || report->filter.object)
		TRY(add_unsampled(report, table));
	if (report->filter.object) {
		TRY(add_stacks(report, table, document));
		TRY(hot_offsets_add(report, document));
	} else if (table->row_count && !report->wishes.has_keys) {
		TRY(notes_add(&document->notes, "--object NAME adds that object's allocation stack"
						" and hot offsets."));
	}
	TRY(object_ranking_advise_names(report, document));
	return trust_add_notes(report, document);
}

const struct view view_objects = {
	.name = "objects",
	.summary = "variables, allocation sites and mappings, with their sizes",
	.build = build,
};
