#include "analyzer/present/trust.h"

#include "analyzer/present/rates.h"
#include "analyzer/present/trust.sql.h"
#include "analyzer/present/trust_warnings.h"
#include "analyzer/query/units.h"
#include "base/number.h"
#include "base/text.h"

static const struct column capture_columns[] = {
	{ "command", COLUMN_TEXT },
	{ "host", COLUMN_TEXT },
	{ "mode", COLUMN_TEXT },
	{ "source", COLUMN_TEXT },
	{ "source_reason", COLUMN_TEXT },
	{ "samples", COLUMN_COUNT },
	{ "lost", COLUMN_COUNT },
	{ "lost_other", COLUMN_COUNT },
	{ "throttled", COLUMN_COUNT },
	{ "not_memory", COLUMN_COUNT },
	{ "complete", COLUMN_NUMBER },
	{ "duration_ns", COLUMN_DURATION },
	{ "cpu_ns", COLUMN_DURATION },
	{ "unsampled_cpu_ns", COLUMN_DURATION },
	{ "kernel_cpu_ns", COLUMN_DURATION },
	{ "recordings", COLUMN_COUNT },
	{ "hosts", COLUMN_COUNT },
	{ "processes", COLUMN_COUNT },
	{ "threads", COLUMN_COUNT },
	{ "unsampled_threads", COLUMN_COUNT },
	{ "filter", COLUMN_TEXT },
	{ "chosen_samples", COLUMN_COUNT },
	{ "addressed", COLUMN_COUNT },
	{ "resolved", COLUMN_COUNT },
	{ "typed", COLUMN_COUNT },
	{ "metric", COLUMN_TEXT },
	{ "share_of", COLUMN_TEXT },
	{ "cost", COLUMN_COUNT },
	/* The default report fills these in. */
	{ "waiting_share", COLUMN_SHARE },
	{ "waiting", COLUMN_TEXT },
	/* Only for the warnings. */
	{ "all_addressed", COLUMN_COUNT, .flags = SHOW_ONLY },
	{ "stores", COLUMN_COUNT, .flags = SHOW_ONLY },
	{ "timer_hz", COLUMN_COUNT, .flags = SHOW_ONLY },
	{ "period", COLUMN_COUNT, .flags = SHOW_ONLY },
	{ "frequency_hz", COLUMN_COUNT, .flags = SHOW_ONLY },
	{ "lacks_slow_loads", COLUMN_FLAG, .flags = SHOW_ONLY },
	{ 0 },
};

static struct error *add_trust_line(const struct report *report, const struct table *capture,
				    struct notes *headlines)
{
	const char *reason = table_text(capture, 0, "source_reason");
	bool timed = report->metric.unit == METRIC_TIME_NS;
	int64_t samples = table_int(capture, 0, "samples"),
		threads = table_int(capture, 0, "threads");
	int64_t hosts = table_int(capture, 0, "hosts");
	AUTO_FREE char *merged = report->recordings < 2
					 ? strdup("")
					 : text_format(" · %s recordings on %s host%s",
						       format_count(report->recordings).text,
						       format_count(hosts).text, plural(hosts));
	AUTO_FREE char *named =
		report->filtered || report->totals.resolved >= report->totals.addressed
			? strdup("")
			: text_format(
				  " · %s in a known object",
				  format_percent(part_of(report->totals.resolved, samples)).text);
	TRY_ALLOC(merged && named);
	return notes_add(
		headlines,
		"source %s (%s%sshares are %s%s)%s · %s sample%s · %s thread%s · %s lost · %s with"
		" an address%s",
		table_text(capture, 0, "source") ?: "unknown", reason ?: "", reason ? ": " : "",
		report->metric.description, timed ? ", not latency" : "", merged,
		format_count(samples).text, plural(samples), format_count(threads).text,
		plural(threads), format_count(table_int(capture, 0, "lost")).text,
		format_percent(part_of(table_int(capture, 0, "all_addressed"), samples)).text,
		named);
}

static struct error *add_filter_line(const struct report *report, const char *filter,
				     struct document *document)
{
	const struct totals *totals = &report->totals;
	if (!report->filtered)
		return NULL;
	VEC_FOREACH(note, &report->filter_notes.lines)
		TRY(notes_add(&document->warnings, "%s", *note));
	return notes_add(
		&document->headlines, "%s: %s sample%s, %s of the whole; shares below are of these",
		filter, format_count(totals->samples).text, plural(totals->samples),
		format_percent(totals->whole_cost > 0 ? totals->cost / totals->whole_cost : 0)
			.text);
}

struct error *trust_describe(struct report *report, struct document *document)
{
	struct table *capture;
	TRY(document_add_table(document, "capture", capture_columns, &capture));
	capture->single = capture->data_only = true;
	AUTO_FREE char *filter = filter_describe(&report->filter);
	TRY_ALLOC(filter);
	const struct totals *totals = &report->totals;
	TRY(table_query(capture, report->db, sql_capture, DB_INT(totals->samples),
			DB_INT(totals->addressed), DB_INT(totals->resolved), DB_INT(totals->typed),
			DB_TEXT(report->metric.name), DB_TEXT(report->metric.description),
			DB_REAL(totals->cost), DB_TEXT(filter)));
	TRY(add_trust_line(report, capture, &document->headlines));
	TRY(rates_describe(report, document));
	TRY(add_filter_line(report, filter, document));
	return trust_warnings_add(report, capture, &document->warnings);
}

static bool is_warning(const struct document *document, const char *sentence)
{
	VEC_FOREACH(warning, &document->warnings.lines)
		if (text_equal(*warning, sentence))
			return true;
	return false;
}

struct error *trust_add_notes(struct report *report, struct document *document)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(report->db, &rows, sql_notes));
	size_t count = 0;
	while (db_next(&rows))
		if (!is_warning(document, db_text(&rows, "sentence")) && count++ < NOTES_ON_SCREEN)
			TRY(notes_add(&document->notes, "note: %s", db_text(&rows, "note") ?: ""));
	if (count > NOTES_ON_SCREEN)
		TRY(notes_add(&document->notes, "note: `loadstone report captures` has %zu more",
			      count - NOTES_ON_SCREEN));
	return db_rows_error(&rows);
}
