#include "analyzer/present/rates.h"

#include "analyzer/present/rates.sql.h"
#include "analyzer/query/units.h"
#include "base/clock.h"

enum {
	MOST_HEADLINES = 6, /* loads and stores on three kinds of core */
	/* On a hybrid part, a program may hardly have run on the event's cores. */
	LEAST_JUDGED_NS = 10 * NS_PER_MS,
};

static const struct column columns[] = {
	{ "event", COLUMN_TEXT },
	{ "asked_hz", COLUMN_COUNT },
	{ "period", COLUMN_COUNT },
	{ "achieved_hz", COLUMN_COUNT },
	{ "running_share", COLUMN_PERCENT },
	{ "delivered", COLUMN_COUNT },
	{ "is_estimate", COLUMN_FLAG },
	/* Only for the sentences. */
	{ "silent_ns", COLUMN_DURATION, .flags = SHOW_ONLY },
	{ "is_hardware", COLUMN_FLAG, .flags = SHOW_ONLY },
	{ 0 },
};

static bool is_known(const struct table *rates, size_t row, const char *key)
{
	return table_get(rates, row, key).type != SQLITE_NULL;
}

static struct error *add_headline(const struct table *rates, size_t row, struct notes *headlines)
{
	int64_t asked_hz = table_int(rates, row, "asked_hz");
	return notes_add(headlines, "%s: asked for %s%s%s, achieved %s%s Hz",
			 table_text(rates, row, "event"), asked_hz ? "" : "a period of ",
			 format_count(asked_hz ?: table_int(rates, row, "period")).text,
			 asked_hz ? " Hz" : "",
			 table_int(rates, row, "is_estimate") ? "about " : "",
			 format_count(table_int(rates, row, "achieved_hz")).text);
}

static struct error *warn(const struct table *rates, size_t row, struct notes *warnings)
{
	const char *event = table_text(rates, row, "event");
	double running_share = table_real(rates, row, "running_share");
	if (is_known(rates, row, "running_share") && running_share < LEAST_RUNNING_SHARE)
		TRY(notes_add(warnings,
			      "%s was multiplexed: it had a counter for %s of the time, and missed"
			      " the rest. Stop other profilers, or record fewer events with -e.",
			      event, format_percent(running_share).text));
	if (!is_known(rates, row, "silent_ns"))
		return NULL;
	return notes_add(warnings,
			 "%s was silent: it gave no sample in %s, so its accesses are missing. %s",
			 event, format_duration(table_real(rates, row, "silent_ns")).text,
			 table_int(rates, row, "period") > 1
				 ? "Its period may be too long: record at the default rate."
				 : "`loadstone doctor` tests whether it works.");
}

struct error *rates_describe(struct report *report, struct document *document)
{
	struct table *rates;
	TRY(document_add_table(document, "rates", columns, &rates));
	rates->data_only = true;
	TRY(table_query(rates, report->db, sql_rates, DB_INT(LEAST_JUDGED_NS)));
	for (size_t row = 0, headlines = 0; row < rates->row_count; row++) {
		if (!table_int(rates, row, "is_hardware"))
			continue;
		if (is_known(rates, row, "achieved_hz") && headlines++ < MOST_HEADLINES)
			TRY(add_headline(rates, row, &document->headlines));
		TRY(warn(rates, row, &document->warnings));
	}
	return NULL;
}
