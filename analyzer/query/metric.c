#include "analyzer/query/metric.h"

#include <string.h>

#include "analyzer/query/metric.sql.h"
#include "base/text.h"

static struct error *set_metric(struct metric *metric, const char *name, const char *description,
				const char *source, enum metric_unit unit)
{
	TRY_ALLOC(name && description && source);
	metric->name = strdup(name);
	metric->description = strdup(description);
	metric->source = strdup(source);
	metric->unit = unit;
	TRY_ALLOC(metric->name && metric->description && metric->source);
	return NULL;
}

static struct error *list_choices(struct db *db, struct metric *metric)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_choices));
	if (!db_next(&rows))
		return db_error(db);
	TRY_ALLOC(db_text(&rows, "choices") &&
		  (metric->choices = strdup(db_text(&rows, "choices"))));
	return NULL;
}

static struct error *find_best(struct db *db, const char *wanted, struct metric *metric)
{
	bool plain = wanted && strcasecmp(wanted, "samples") == 0;
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_best, DB_TEXT(plain ? NULL : wanted)));
	bool found = db_next(&rows);
	TRY(db_rows_error(&rows));
	if (!found && wanted && !plain)
		return error_new("%s has no metric '%s'; it has: %s", db->path, wanted,
				 metric->choices);
	if (!found || plain)
		return set_metric(metric, "samples", "sample counts",
				  found ? db_text(&rows, "source") : "other", METRIC_SAMPLES);
	return set_metric(metric, db_text(&rows, "name"), db_text(&rows, "description"),
			  db_text(&rows, "source"), (enum metric_unit)db_int(&rows, "unit"));
}

static struct error *read_traits(struct db *db, struct metric *metric)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_traits, DB_TEXT(metric->source)));
	if (!db_next(&rows))
		return db_error(db);
	metric->traits = (struct metric_traits){
		.measures_time = db_int(&rows, "measures_time"),
		.counts_faults = db_int(&rows, "counts_faults"),
		.counts_exactly = db_int(&rows, "counts_exactly"),
		.watches_range = db_int(&rows, "watches_range"),
	};
	metric->samples_kernel = db_int(&rows, "samples_kernel");
	if (metric->unit != METRIC_TIME_NS || metric->samples_kernel)
		return NULL;
	free(metric->description);
	TRY_ALLOC(metric->description = strdup("user CPU time"));
	return NULL;
}

static struct error *count_left_out(struct db *db, struct metric *metric)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_left_out));
	if (db_next(&rows)) {
		metric->omits_stores = db_int(&rows, "omits_stores");
		metric->foreign_samples =
			db_int(&rows, "costless") -
			(metric->omits_stores ? db_int(&rows, "costless_stores") : 0);
	}
	return db_rows_error(&rows);
}

struct error *metric_choose(struct db *db, const char *wanted, struct metric *metric)
{
	TRY(db_exec(db, sql_measure));
	TRY(list_choices(db, metric));
	TRY(find_best(db, wanted, metric));
	TRY(read_traits(db, metric));
	TRY(db_exec(db, sql_create_accesses));
	TRY(db_run(db, sql_choose_accesses, DB_TEXT(metric->name), DB_TEXT(metric->source),
		   DB_INT(metric->unit)));
	return count_left_out(db, metric);
}

struct error *metric_remove(struct db *db)
{
	return db_exec(db, sql_remove);
}

void metric_clear(struct metric *metric)
{
	free(metric->name);
	free(metric->description);
	free(metric->source);
	free(metric->choices);
	*metric = (struct metric){ 0 };
}
