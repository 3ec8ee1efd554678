/* Finds the threads that burn CPU time while they wait for others. */
#include <math.h>

#include "analyzer/diagnose/findings.h"
#include "analyzer/diagnose/waiting/lock_findings.h"
#include "analyzer/diagnose/waiting/spin_finder.sql.h"
#include "analyzer/query/account.h"
#include "analyzer/query/code_lines.h"
#include "analyzer/query/units.h"
#include "base/text.h"

/* Of all spinning together. A little of it is cheaper than going to sleep. */
static const double LEAST_FINDING_SHARE = 0.1;

/* The sharing finder runs first, and counts the spinning on a lock that it finds contended. */
static bool is_reported(const struct db_rows *wait, const struct findings *findings)
{
	const char *field = db_text(wait, "field");
	VEC_FOREACH(other, &findings->list)
		if (text_equal(other->kind, "lock") && other->object_id &&
		    other->object_id == db_int(wait, "object_id") &&
		    (text_equal(other->tag, WHOLE_OBJECT_LOCK_TAG) ||
		     (field && text_starts_with(field, other->tag))))
			return true;
	return false;
}

/* Go's mutex spins in a function that only counts, so its code does not show the lock. */
static bool add_to_go_lock(const struct db_rows *wait, double sampled_share,
			   struct findings *findings)
{
	if (!text_starts_with(db_text(wait, "code") ?: "", "runtime.procyield"))
		return false;
	struct finding *worst = NULL;
	VEC_FOREACH(other, &findings->list)
		if (text_equal(other->kind, "lock") && text_equal(other->view, "sharing") &&
		    (!worst || other->share > worst->share))
			worst = other;
	if (!worst)
		return false;
	double scale = worst->is_of_all_time ? sampled_share : 1;
	worst->share = fmin(worst->share + scale * db_real(wait, "share"), 1);
	return true;
}

static struct error *add_finding(const struct db_rows *wait, struct findings *findings)
{
	const char *code = db_text(wait, "code");
	struct finding finding = {
		.kind = "lock",
		.share = db_real(wait, "share"),
		.object_id = db_int(wait, "object_id"),
		.subject = db_text(wait, "object") ?: code,
		.label = db_text(wait, "label"),
		.tag = "spin wait",
		.advice =
			"That time is lost to waiting, not to memory. Shorten the wait, or sleep on a"
			" mutex, a condition variable or a futex.",
	};
	AUTO_FREE char *evidence = NULL, *view = NULL;
	if (db_int(wait, "is_openmp")) {
		finding.subject = finding.label = "the OpenMP runtime";
		evidence = text_format("Threads spin in %s while they wait for each other.",
				       db_text(wait, "library"));
		finding.advice =
			"Balance the loops, parallelise the serial code between them, or use"
			" fewer threads. OMP_WAIT_POLICY=passive frees the CPUs meanwhile.";
	} else {
		evidence = text_format("A spin loop in %s waits on %s.", code,
				       db_text(wait, "variable")
					       ?: "something that its code does not show");
		AUTO_FREE char *option =
			object_labels_option(finding.object_id, finding.label ?: code);
		TRY_ALLOC(option && (view = text_format("callers %s", option)));
		finding.view = finding.object_id ? view : NULL;
	}
	TRY_ALLOC(finding.evidence = evidence);
	return findings_add(findings, &finding);
}

/* Beside the hardware's samples, a timer tells how much spinning there is, but not where. */
static struct error *add_doubt(const struct report *report, const struct account *account,
			       struct findings *findings)
{
	double share = account_share(account, ACCOUNT_SPIN);
	if (report->metric.traits.measures_time || share < LEAST_FINDING_SHARE)
		return NULL;
	return notes_add(&findings->doubts,
			 "Spinning: cannot tell what %s of the CPU time waits for; record with"
			 " --source timer.",
			 format_percent(share).text);
}

static struct error *find(struct report *report, struct findings *findings)
{
	struct account account;
	TRY(account_read(report, &account));
	int64_t any_spin;
	TRY(db_integer(report->db, &any_spin, sql_any_spin));
	if (!any_spin)
		return add_doubt(report, &account, findings);
	TRY(code_lines_group(report));
	AUTO_ROWS struct db_rows waits = { 0 };
	TRY(db_query(report->db, &waits, sql_waits, DB_REAL(LEAST_FINDING_SHARE)));
	while (db_next(&waits))
		if (!is_reported(&waits, findings) &&
		    !add_to_go_lock(&waits, account_sampled_share(&account, report), findings))
			TRY(add_finding(&waits, findings));
	return db_rows_error(&waits);
}

const struct finder spin_finder = { .find = find, .needs_no_data = true };
