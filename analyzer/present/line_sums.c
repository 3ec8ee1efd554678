#include "analyzer/present/line_sums.h"

#include "analyzer/present/line_sums.sql.h"

/* Less of a line is strays, such as the timer's samples that slid in from the line before. */
static const double LEAST_TELLING_PART = 0.1;
static const double LEAST_PART_OF_UPDATE = 0.25;

struct error *line_sums_make(struct report *report, const char *facts_sql)
{
	TRY(db_exec(report->db, sql_remove));
	TRY(db_exec(report->db, facts_sql));
	return db_run(report->db, sql_add_up, DB_REAL(LEAST_TELLING_PART),
		      DB_REAL(LEAST_PART_OF_UPDATE));
}
