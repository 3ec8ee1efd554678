#include <math.h>

#include "analyzer/diagnose/findings.h"
#include "analyzer/diagnose/patterns/hot_walks.h"
#include "analyzer/diagnose/trial/suggestion.h"
#include "analyzer/present/account_table.h"
#include "analyzer/present/object_ranking.h"
#include "analyzer/present/program_sums.h"
#include "analyzer/present/trust.h"
#include "analyzer/present/view.h"
#include "analyzer/present/views/summary.sql.h"
#include "analyzer/query/units.h"
#include "base/text.h"

enum {
	OBJECTS_ON_SCREEN = 8,
	FINDINGS_ON_SCREEN = 3,
};

static const struct column columns[] = {
	SHARE_COLUMNS,
	{ "samples", COLUMN_COUNT, .flags = DATA_ONLY },
	{ "object_id", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "object_kind", COLUMN_TEXT, "kind", DIM, 3 },
	RANKED_OBJECT_COLUMNS,
	{ "capture_id", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "recording", COLUMN_TEXT, "only in", SHOW_ONLY },
	{ "size", COLUMN_BYTES, .spare = 5 },
	{ "type", COLUMN_NAME },
	{ "field", COLUMN_NAME, .flags = DATA_ONLY },
	{ "field_share", COLUMN_PERCENT, .flags = DATA_ONLY },
	{ "hottest", COLUMN_NAME, "hottest field", SHOW_ONLY },
	{ "hottest_share", COLUMN_PERCENT, "", SHOW_ONLY | ATTACHED | DIM },
	{ "pattern", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "shown_pattern", COLUMN_TEXT, "pattern", SHOW_ONLY, 4 },
	{ "remote_share", COLUMN_PERCENT, "remote" },
	{ "finding", COLUMN_TEXT, "", ALERT, 6 },
	{ 0 },
};

static const struct column finding_columns[] = {
	{ "share", COLUMN_SHARE, "" },
	{ "kind", COLUMN_TEXT, "", ALERT },
	{ "subject", COLUMN_NAME, .flags = DATA_ONLY },
	{ "label", COLUMN_NAME, "" },
	{ "object_id", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "tag", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "evidence", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "advice", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "view", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "story", COLUMN_DETAIL, .flags = SHOW_ONLY },
	{ "declaration", COLUMN_SOURCE },
	{ "fix", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "try", COLUMN_SOURCE },
	{ 0 },
};

static char *tell_story(const struct finding *it, const char *command)
{
	const char *evidence = it->evidence ?: "", *advice = it->advice ?: "";
	const char *space = *evidence && *advice ? " " : "";
	const char *lead = command ? " The command below measures the gain, without an edit." : "";
	if (!it->view)
		return text_format("%s%s%s%s", evidence, space, advice, lead);
	return text_format("%s%s%s See `loadstone report %s`.%s", evidence, space, advice, it->view,
			   lead);
}

/* Where much of the time is the kernel's, the two kinds of share would mislead side by side. */
static struct error *note_mixed_shares(const struct findings *findings, struct notes *notes)
{
	const struct finding *of_time = NULL, *of_samples = NULL;
	VEC_FOREACH(it, &findings->list) {
		if (it->is_of_all_time)
			of_time = of_time ?: it;
		else if (it->time_share < 0.9 * it->share)
			of_samples = of_samples ?: it;
	}
	if (!of_time || !of_samples)
		return NULL;
	return notes_add(
		notes,
		"The share of `%s` is of all CPU time. That of `%s` is of the samples, and is %s of all CPU time.",
		of_time->kind, of_samples->kind, format_percent(of_samples->time_share).text);
}

static struct error *add_findings(struct report *report, const struct findings *findings,
				  struct document *document)
{
	struct table *table;
	TRY(view_add_ranking(document, "findings", finding_columns, FINDINGS_ON_SCREEN, &table));
	if (findings->list.count)
		TRY(table_set_title(table, "Findings"));
	else if (!findings->too_thin)
		TRY(table_set_title(table, "No findings%s: %s",
				    findings->doubts.lines.count ? " in what could be judged" : "",
				    findings->waiting.verdict));
	VEC_FOREACH(it, &findings->list) {
		AUTO_FREE char *command = NULL;
		TRY(suggestion_command(report, it, &command));
		AUTO_FREE char *story = tell_story(it, command);
		TRY_ALLOC(story);
		TRY(table_add(
			table, { "share", DB_REAL(it->share) }, { "kind", DB_TEXT(it->kind) },
			{ "subject", DB_TEXT(it->subject) }, { "label", DB_TEXT(it->label) },
			{ "object_id", DB_ID(it->object_id) }, { "tag", DB_TEXT(it->tag) },
			{ "evidence", DB_TEXT(it->evidence) }, { "advice", DB_TEXT(it->advice) },
			{ "view", DB_TEXT(it->view) }, { "story", DB_TEXT(story) },
			{ "declaration", DB_TEXT(it->declaration) },
			{ "fix", DB_TEXT(command ? it->fix : NULL) }, { "try", DB_TEXT(command) }));
	}
	TRY(note_mixed_shares(findings, &table->notes));
	VEC_FOREACH(doubt, &findings->doubts.lines)
		TRY(notes_add(&table->notes, "%s", *doubt));
	return NULL;
}

/* The number of rows if it has none. */
static size_t row_of(const struct table *objects, int64_t object_id)
{
	size_t row = 0;
	while (row < objects->row_count && table_int(objects, row, "object_id") != object_id)
		row++;
	return row;
}

/* Puts each object's best finding beside it. */
static struct error *mark_objects(const struct findings *findings, struct table *objects)
{
	VEC_FOREACH(finding, &findings->list) {
		size_t row = row_of(objects, finding->object_id);
		if (row < objects->row_count && !finding->follows_another)
			TRY(table_set_text(objects, row, "finding", "%s%s%s", finding->kind,
					   finding->tag ? ": " : "", finding->tag ?: ""));
	}
	return NULL;
}

static struct error *add_patterns(struct report *report, struct table *objects)
{
	TRY(hot_walks_find(report));
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(report->db, &rows, sql_main_patterns));
	while (db_next(&rows)) {
		size_t row = row_of(objects, db_int(&rows, "object_id"));
		if (row == objects->row_count)
			continue;
		TRY(table_set(objects, row, "pattern", DB_TEXT(db_text(&rows, "pattern"))));
		TRY(table_set(objects, row, "shown_pattern",
			      DB_TEXT(db_text(&rows, "shown_pattern"))));
	}
	return db_rows_error(&rows);
}

static struct error *describe_waiting(const struct waiting *waiting, struct document *document)
{
	struct table *capture = document_table(document, "capture");
	TRY(table_set(capture, 0, "waiting_share",
		      isnan(waiting->share) ? DB_NULL : DB_REAL(waiting->share)));
	return table_set(capture, 0, "waiting", DB_TEXT(waiting->verdict));
}

static struct error *build(struct report *report, const char *operand, struct document *document)
{
	(void)operand;
	AUTO_FINDINGS struct findings findings = { 0 };
	TRY(findings_collect(report, &findings));
	TRY(describe_waiting(&findings.waiting, document));
	TRY(account_table_add(report, findings.waiting.share, document));
	TRY(program_sums_add_headline(report, document));
	struct table *objects;
	TRY(view_add_ranking(document, MAIN_TABLE, columns, OBJECTS_ON_SCREEN, &objects));
	TRY(object_ranking_add(report, objects));
	TRY(add_patterns(report, objects));
	TRY(mark_objects(&findings, objects));
	TRY(add_findings(report, &findings, document));
	TRY(object_ranking_advise_names(report, document));
	return trust_add_notes(report, document);
}

const struct view view_summary = {
	.name = DEFAULT_VIEW,
	.summary = "the hottest objects and what to change (the default)",
	.build = build,
};
