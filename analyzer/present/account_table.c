#include "analyzer/present/account_table.h"

#include <math.h>
#include <stdio.h>

#include "analyzer/query/account.h"
#include "analyzer/query/units.h"

/* Of the whole, in a capture that does not say what its unsampled time was. */
static const double MUCH_UNSAMPLED_SHARE = 1.0 / 3;

static const double LEAST_NOTED_WAITING = 0.01;

static const struct column columns[] = {
	{ "part", COLUMN_TEXT },       { "label", COLUMN_TEXT },    { "share", COLUMN_SHARE },
	{ "cpu_ns", COLUMN_DURATION }, { "samples", COLUMN_COUNT }, { 0 },
};

static const char *caveat(const struct account *account)
{
	if (!account->is_whole)
		return " (only what was sampled)";
	if (!account->knows_kernel)
		return " (unknown includes the kernel's time)";
	return account_measures(account, ACCOUNT_DATA) ? "" : " (no samples split the user time)";
}

static struct error *add_headline(const struct report *report, const struct account *account,
				  double waiting_share, struct document *document)
{
	char waiting[sizeof(" (about 100% waiting for memory)")] = "";
	if (waiting_share >= LEAST_NOTED_WAITING)
		snprintf(waiting, sizeof(waiting), " (about %.4s waiting for memory)",
			 format_percent(waiting_share).text);
	char line[ACCOUNT_PARTS * sizeof(" · 100% arithmetic") + sizeof(waiting)] = "";
	for (enum account_part part = 0; part < ACCOUNT_PARTS; part++)
		if (account_measures(account, part))
			snprintf(line + strlen(line), sizeof(line) - strlen(line), "%s%s %s%s",
				 *line ? " · " : "",
				 format_percent(account_share(account, part)).text,
				 account_part_label(part), part == ACCOUNT_DATA ? waiting : "");
	return notes_add(&document->headlines, "CPU time%s: %s%s",
			 report->filtered ? " before the filter" : "", line, caveat(account));
}

static struct error *warn_of_unseen_time(const struct report *report, const struct account *account,
					 struct notes *warnings)
{
	if (account_hides_kernel(account, report))
		return notes_add(
			warnings,
			"%s of the CPU time (%s) is in the kernel, which the shares leave out."
			" `loadstone record --kernel` samples it, and `loadstone record --source faults`"
			" shows page faults.",
			format_percent(account_share(account, ACCOUNT_KERNEL)).text,
			format_duration(account->parts[ACCOUNT_KERNEL].cpu_ns).text);
	double unsampled = 1 - report->totals.whole_cost / account->all.cpu_ns;
	if (account->knows_kernel || report->metric.unit != METRIC_TIME_NS ||
	    unsampled < MUCH_UNSAMPLED_SHARE)
		return NULL;
	return notes_add(warnings,
			 "%s of the CPU time has no samples, and the shares leave it out. Such time"
			 " is usually the kernel's; record again to be sure.",
			 format_percent(unsampled).text);
}

struct error *account_table_add(struct report *report, double waiting_share,
				struct document *document)
{
	struct account account;
	TRY(account_read(report, &account));
	struct table *table;
	TRY(document_add_table(document, "account", columns, &table));
	table->data_only = true;
	for (enum account_part part = 0; part < ACCOUNT_PARTS; part++) {
		const struct account_entry *entry = &account.parts[part];
		TRY(table_add(table, { "part", DB_TEXT(account_part_key(part)) },
			      { "label", DB_TEXT(account_part_label(part)) },
			      { "share", DB_REAL(account_share(&account, part)) },
			      { "cpu_ns", DB_INT_IF(account_measures(&account, part),
						    llround(entry->cpu_ns)) },
			      { "samples", DB_INT(entry->samples) }));
	}
	if (account_share(&account, ACCOUNT_UNKNOWN) >= 1 && !account.all.samples)
		return NULL;
	TRY(add_headline(report, &account, waiting_share, document));
	return warn_of_unseen_time(report, &account, &document->warnings);
}
