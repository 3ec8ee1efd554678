#include "analyzer/diagnose/numa/placement.h"

#include "analyzer/diagnose/numa/placement.sql.h"
#include "analyzer/diagnose/numa/placement_advice.h"
#include "analyzer/diagnose/numa/placement_evidence.h"

enum {
	LEAST_FINDING_SAMPLES = 15, /* remote ones */
	CACHED_BYTES = 32 << 10,    /* what any core's first cache holds */
};

/* For small data, the caches themselves make replicas and follow a thread that moves. */
static bool matters(enum placement_verdict verdict, const struct usage *usage)
{
	bool cached = usage->extent_bytes < CACHED_BYTES &&
		      (verdict == VERDICT_READ_MOSTLY || verdict == VERDICT_THREADS_MOVE);
	return verdict_is_of_balancing(verdict) ||
	       (verdict_is_fault(verdict) && !cached && usage->remote >= LEAST_FINDING_SAMPLES);
}

static struct error *diagnose(void *context, const struct usage *usage)
{
	struct parts *parts = context;
	enum placement_verdict verdict;
	TRY(verdict_reach(usage, parts, &verdict));
	AUTO_FREE char *evidence = placement_evidence(verdict, usage);
	AUTO_FREE char *advice = placement_advice(verdict, usage);
	TRY_ALLOC(evidence && advice);
	const struct short_text fix = placement_fix(verdict, usage);
	return db_run(parts->db, sql_add_diagnosis, DB_INT(usage->object_id),
		      DB_INT(usage->recording_id), DB_TEXT(placement_name(verdict)),
		      DB_TEXT(evidence), DB_TEXT(advice), DB_TEXT(*fix.text ? fix.text : NULL),
		      DB_INT(verdict_is_fault(verdict)), DB_INT(matters(verdict, usage)),
		      DB_REAL(usage->remote_cost), DB_REAL(usage->remote_store_cost),
		      DB_INT(usage->samples));
}

struct error *placement_diagnose_all(struct report *report)
{
	if (report->has_placements)
		return NULL;
	CLEANUP(parts_clear) struct parts parts = { report->db };
	TRY(db_exec(report->db, sql_create_diagnoses));
	TRY(usage_visit_all(report, diagnose, &parts));
	TRY(db_run(report->db, sql_choose_diagnoses));
	report->has_placements = true;
	return NULL;
}

struct error *placement_doubt(struct report *report, struct notes *notes)
{
	AUTO_ROWS struct db_rows row = { 0 };
	TRY(db_query(report->db, &row, sql_doubt, DB_INT(FEW_SAMPLES)));
	if (!db_next(&row) || db_is_null(&row, "doubt"))
		return db_rows_error(&row);
	return notes_add(notes, "NUMA: cannot tell, as %s.",
			 report_why_no_data(report) ?: db_text(&row, "doubt"));
}
