#include "analyzer/query/report.h"

#include <math.h>

#include "analyzer/query/code_lines.h"
#include "analyzer/query/fact_tables.h"
#include "analyzer/query/functions.h"
#include "analyzer/query/report.sql.h"

double report_share(const struct report *report, double cost)
{
	return report->totals.cost > 0 ? cost / report->totals.cost : 0;
}

struct db_value report_store_share(const struct report *report, double store_cost)
{
	bool applies = report->metric.omits_stores && report->totals.store_cost > 0;
	return applies ? DB_REAL(store_cost / report->totals.store_cost) : DB_NULL;
}

/* Wilson's interval, with the variance of a ratio of weighted sums in place of p(1 - p) / n. */
double report_share_error(const struct report *report, double cost, double variance)
{
	const double z = 1.96;
	const struct totals *all = &report->totals;
	if (all->cost <= 0)
		return 0;
	double share = cost / all->cost, squared = all->cost * all->cost;
	double outside = fmax(all->variance - variance, 0);
	double spread = ((1 - share) * (1 - share) * variance + share * share * outside) / squared;
	double pull = z * z * all->variance / squared;
	return sqrt(z * z * spread + pull * pull / 4) / (1 + pull);
}

const char *report_source_doubt(const struct report *report)
{
	if (report->metric.traits.counts_faults)
		return "page faults show only the first access to each page";
	return report->metric.traits.watches_range ? "only the watched bytes were seen" : NULL;
}

const char *report_why_no_data(const struct report *report)
{
	if (!report->totals.samples)
		return report->filtered ? "no sample passes the filter" : "there are no samples";
	return report->totals.addressed ? NULL : "no sample has a data address";
}

static struct error *read_totals(struct report *report)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(report->db, &rows, sql_totals));
	if (db_next(&rows)) {
		report->totals = (struct totals){
			.samples = db_int(&rows, "samples"),
			.addressed = db_int(&rows, "addressed"),
			.resolved = db_int(&rows, "resolved"),
			.typed = db_int(&rows, "typed"),
			.costly = db_int(&rows, "costly"),
			.cost = db_real(&rows, "cost"),
			.variance = db_real(&rows, "variance"),
			.store_cost = db_real(&rows, "store_cost"),
			.hidden_cost = db_real(&rows, "hidden_cost"),
			.whole_cost = db_real(&rows, "whole_cost"),
		};
		report->recordings = db_int(&rows, "recordings");
	}
	return db_rows_error(&rows);
}

struct error *report_refilter(struct report *report, const struct filter *filter)
{
	struct db *db = report->db;
	notes_clear(&report->filter_notes);
	*report = (struct report){ db, .wishes = report->wishes, .metric = report->metric,
				   .facts = report->facts };
	if (filter)
		report->filter = *filter;
	AUTO_FREE char *description = filter_describe(&report->filter);
	TRY_ALLOC(description);
	report->filtered = *description;

	TRY(db_exec(db, sql_remove));
	TRY(filter_remove(db));
	TRY(filter_apply(db, &report->filter, &report->filter_notes, &report->rereads_rows));
	TRY(db_exec(db, sql_create));
	TRY(fact_store_choose(report->facts, db, report->filtered));
	return read_totals(report);
}

struct error *report_open(struct db *db, const struct filter *filter, const char *metric,
			  struct report **out)
{
	AUTO(report_close) struct report *report = calloc(1, sizeof(*report));
	TRY_ALLOC(report);
	report->db = db;
	TRY(metric_remove(db));
	TRY(functions_register(report));
	TRY(object_labels_make(db));
	TRY(code_lines_name(report));
	TRY(fact_store_open(db, &report->facts));
	TRY(fact_tables_register(db, report->facts));
	TRY(metric_choose(db, metric, &report->metric));
	TRY(fact_store_describe_accesses(report->facts, db));
	TRY(report_refilter(report, filter));
	*out = TAKE(report);
	return NULL;
}

void report_close(struct report *report)
{
	if (!report)
		return;
	fact_store_close(report->facts);
	metric_clear(&report->metric);
	notes_clear(&report->filter_notes);
	free(report);
}
