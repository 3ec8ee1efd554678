#include "analyzer/diagnose/numa/placement.h"

#include "analyzer/diagnose/numa/placement.sql.h"
#include "analyzer/diagnose/numa/placement_advice.h"

static const double LEAST_FINDING_SHARE = 0.02;

enum {
	LEAST_FINDING_SAMPLES = 15,
	CACHED_BYTES = 32 << 10, /* what any core's first cache holds */
};

/* For small data, the caches themselves make replicas and follow a thread that moves. */
static bool matters(enum placement_verdict verdict, const struct usage *usage)
{
	bool cached = usage->extent_bytes < CACHED_BYTES &&
		      (verdict == VERDICT_READ_MOSTLY || verdict == VERDICT_THREADS_MOVE);
	return verdict_is_fault(verdict) && !cached && usage->remote >= LEAST_FINDING_SAMPLES;
}

static struct error *diagnose(void *context, const struct usage *usage)
{
	struct parts *parts = context;
	enum placement_verdict verdict;
	TRY(verdict_reach(usage, parts, &verdict));
	AUTO_FREE char *evidence = placement_evidence(verdict, usage);
	AUTO_FREE char *advice = placement_advice(verdict, usage);
	TRY_ALLOC(evidence && advice);
	return db_run(parts->db, sql_add_diagnosis, DB_INT(usage->object_id),
		      DB_INT(usage->recording_id), DB_TEXT(placement_name(verdict)),
		      DB_TEXT(evidence), DB_TEXT(advice), DB_INT(verdict_is_fault(verdict)),
		      DB_INT(matters(verdict, usage)), DB_REAL(usage->remote_cost),
		      DB_INT(usage->samples));
}

struct error *placement_diagnose_all(struct report *report)
{
	struct parts parts;
	TRY(db_exec(report->db, sql_create_diagnoses));
	TRY(parts_start(&parts, report->db));
	TRY(usage_visit_all(report, diagnose, &parts));
	return db_run(report->db, sql_choose_diagnoses);
}

static struct error *add_doubt(struct db *db, struct findings *findings)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_main_gap));
	if (db_next(&rows))
		TRY(notes_add(&findings->doubts,
			      "NUMA: cannot tell, since most samples have no node (%s).",
			      db_text(&rows, "gap")));
	return db_rows_error(&rows);
}

struct error *diagnoses_find(struct report *report, struct findings *findings)
{
	TRY(add_doubt(report->db, findings));
	int64_t any_remote;
	TRY(db_integer(report->db, &any_remote, sql_any_remote));
	if (!any_remote)
		return NULL;
	TRY(placement_diagnose_all(report));
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(report->db, &rows, sql_list_findings, DB_REAL(LEAST_FINDING_SHARE)));
	while (db_next(&rows))
		TRY(findings_add(findings,
				 &(struct finding){ .kind = "remote memory",
						    .share = db_real(&rows, "share"),
						    .object_id = db_int(&rows, "object_id"),
						    .subject = db_text(&rows, "object"),
						    .tag = db_text(&rows, "diagnosis"),
						    .evidence = db_text(&rows, "evidence"),
						    .advice = db_text(&rows, "advice") }));
	return db_rows_error(&rows);
}
