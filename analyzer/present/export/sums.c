#include "analyzer/present/export/sums.h"

#include "analyzer/present/export/sums.sql.h"

struct error *sums_query(struct report *report, struct db_rows *rows)
{
	const struct metric *metric = &report->metric;
	AUTO_FREE char *filters = filter_describe(&report->filter);
	TRY_ALLOC(filters);
	TRY(db_exec(report->db, sql_create));
	TRY(db_run(report->db, sql_describe_recordings, DB_TEXT(filters)));
	TRY(db_run(report->db, sql_choose_metrics, DB_TEXT(metric->name), DB_TEXT(metric->source),
		   DB_INT(metric->unit)));
	return db_query(report->db, rows, sql_sums);
}
