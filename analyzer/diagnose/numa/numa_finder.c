/* Finds objects that are often used from another node than the one that holds them. */
#include "analyzer/diagnose/findings.h"
#include "analyzer/diagnose/numa/numa_finder.sql.h"
#include "analyzer/diagnose/numa/placement.h"

/* Of the whole run, for an object's remote accesses. Moving it saves only a part of their cost. */
static const double LEAST_FINDING_SHARE = 0.02;

static struct error *find(struct report *report, struct findings *findings)
{
	TRY(placement_doubt(report, &findings->doubts));
	int64_t any_remote;
	TRY(db_integer(report->db, &any_remote, sql_any_remote));
	if (!any_remote)
		return NULL;
	TRY(placement_diagnose_all(report));
	int64_t much_is_open;
	TRY(db_integer(report->db, &much_is_open, sql_much_is_open, DB_REAL(LEAST_FINDING_SHARE)));
	if (much_is_open)
		TRY(notes_add(&findings->doubts, "NUMA: cannot tell whether some accesses to remote"
						 " pages went beyond the caches."));
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(report->db, &rows, sql_list_findings, DB_REAL(LEAST_FINDING_SHARE)));
	while (db_next(&rows))
		TRY(findings_add(findings, &(struct finding){
						   .kind = "remote memory",
						   .share = db_real(&rows, "share"),
						   .object_id = db_int(&rows, "object_id"),
						   .subject = db_text(&rows, "object"),
						   .label = db_text(&rows, "label"),
						   .tag = db_text(&rows, "diagnosis"),
						   .evidence = db_text(&rows, "evidence"),
						   .advice = db_text(&rows, "advice"),
						   .view = "numa",
						   .fix = db_text(&rows, "fix"),
					   }));
	return db_rows_error(&rows);
}

const struct finder numa_finder = { .find = find };
