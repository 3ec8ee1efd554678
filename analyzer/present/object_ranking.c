#include "analyzer/present/object_ranking.h"

#include "analyzer/present/hot_offsets.h"
#include "analyzer/present/object_ranking.sql.h"
#include "analyzer/query/units.h"

static const double LEAST_NOTED_SHARE = 0.01;

struct error *object_ranking_add(struct report *report, struct table *table)
{
	TRY(hot_offsets_find(report));
	TRY(db_exec(report->db, sql_create_list));
	TRY(table_query(table, report->db, sql_rank, DB_INT(report->recordings > 1),
			DB_INT(table_column(table, "threads") != NULL)));
	double hidden = report_share(report, report->totals.hidden_cost);
	if (hidden >= LEAST_NOTED_SHARE)
		TRY(notes_add(
			&table->notes,
			"The heap tracker's own accesses (%s) are not ranked; `record --no-heap` avoids them.",
			format_percent(hidden).text));
	if (table->row_count || !report->totals.samples)
		return NULL;
	return notes_add(&table->notes,
			 "No sample is in a known object; `loadstone report code` ranks the code.");
}

struct error *object_ranking_advise_names(struct report *report, struct document *document)
{
	const struct totals *totals = &report->totals;
	if (!totals->resolved || totals->typed > totals->resolved / 2)
		return NULL;
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(report->db, &rows, sql_module_without_lines, DB_INT(totals->resolved / 4)));
	if (!db_next(&rows))
		return db_rows_error(&rows);
	return notes_add(
		&document->notes,
		"note: %s has no debug info, so offsets stand for fields. For names, build"
		" it with -g; or install its debug package, or set DEBUGINFOD_URLS, and run"
		" `loadstone analyze`",
		db_text(&rows, "module"));
}
