#include "analyzer/diagnose/waiting/lock_findings.h"

#include <math.h>

#include "analyzer/diagnose/waiting/lock_callers.h"
#include "analyzer/diagnose/waiting/lock_findings.sql.h"
#include "analyzer/query/account.h"
#include "analyzer/query/units.h"
#include "base/text.h"

enum {
	FEWEST_RETURNS = 3 /* samples, to blame any of the kernel's time on locks */
};

static const double LEAST_SHARE = 0.02;
/* Of all CPU time, for sleeping on locks that no sample names. */
static const double LEAST_UNNAMED_SHARE = 0.1;
/*
 * The timer sees a system call only as it returns, and so tells how many there are, not how long
 * they take. A futex call is taken to last at most this many times as long as its return.
 */
static const double LONGEST_CALL = 50;

/* Parts of all CPU time. */
struct sleep_cost {
	double kernel;	/* on behalf of a family of locks */
	double sampled; /* that the report's shares are of */
};

static struct error *weigh_sleeping(struct report *report, const char *family,
				    struct sleep_cost *cost)
{
	*cost = (struct sleep_cost){ 0 };
	struct account account;
	TRY(account_read(report, &account));
	double kernel_share = account_share(&account, ACCOUNT_KERNEL);
	if (report->filtered || !report->metric.traits.measures_time || kernel_share < LEAST_SHARE)
		return NULL;
	AUTO_ROWS struct db_rows row = { 0 };
	TRY(db_query(report->db, &row, sql_sleeping, DB_TEXT(family)));
	if (db_next(&row) && db_int(&row, "samples") >= FEWEST_RETURNS &&
	    db_real(&row, "lock_ns") > 0) {
		double lock_ns = db_real(&row, "lock_ns");
		cost->kernel = fmin(kernel_share * lock_ns / db_real(&row, "all_ns"),
				    LONGEST_CALL * lock_ns / account.all.cpu_ns);
		cost->sampled = fmin(db_real(&row, "sampled_ns") / account.all.cpu_ns, 1);
	}
	return db_rows_error(&row);
}

/* "savings.guard", "log_lock", or "guard in main (bank.c:4)" without a variable. */
static char *name_lock(const struct contended_lock *lock)
{
	const char *label = lock->label ?: "unknown memory";
	if (lock->field && lock->variable && text_equal(lock->variable, label))
		return text_format("%s.%s", label, lock->field);
	if (lock->field)
		return text_format("%s in %s", lock->field, label);
	return lock->variable && lock->is_whole ? strdup(label)
						: text_format("a lock in %s", label);
}

/* " (std::mutex; a member of struct Account; bank.cpp:63)", as far as that is known. */
static char *describe_lock(const struct contended_lock *lock)
{
	AUTO_FREE char *parts =
		text_format("%s%s%s%s%s%s", lock->type ? "; " : "", lock->type ?: "",
			    lock->owner ? "; a member of " : "", lock->owner ?: "",
			    lock->place ? "; " : "", lock->place ?: "");
	return parts && *parts ? text_format(" (%s)", parts + strlen("; ")) : TAKE(parts);
}

static const char *remedy(const struct contended_lock *lock)
{
	if (text_equal(lock->family, "rwlock") || strstr(lock->type ?: "", "RwLock<") ||
	    text_equal(lock->type, "sync.RWMutex"))
		return "Readers write to this lock too. Take it once for many reads, give each thread"
		       " a copy of what it guards, or split that among several locks.";
	return "Take it once for a batch of work, do less while it is held, or split what it guards"
	       " among several locks. Padding will not help.";
}

static struct error *add_finding(struct report *report, const struct contended_lock *lock,
				 struct sleep_cost cost, struct findings *findings)
{
	bool sleeps = cost.kernel >= LEAST_SHARE / 2;
	double share = sleeps ? fmin(lock->share * cost.sampled + cost.kernel, 1) : lock->share;
	if (fmax(share, lock->share) < LEAST_SHARE)
		return NULL;
	AUTO_FREE char *callers = NULL;
	TRY(lock_callers_describe(report->db, lock, &callers));
	AUTO_FREE char *name = name_lock(lock), *what = describe_lock(lock);
	AUTO_FREE char *kernel =
		sleeps ? text_format(
				 " About %s of the CPU time is the kernel putting them to sleep and"
				 " waking them.",
				 format_percent(cost.kernel).text)
		       : strdup("");
	TRY_ALLOC(name && what && kernel);
	AUTO_FREE char *evidence =
		text_format("%s threads %s %s%s.%s %s", format_count(lock->threads).text,
			    lock->is_on_one_cpu && !sleeps
				    ? "took turns on one CPU; on several, they would fight over"
				    : "fight over",
			    name, what, kernel, callers);
	TRY_ALLOC(evidence);
	findings->explained_kernel_share += cost.kernel;
	findings->contended_share += lock->share;
	return findings_add(findings,
			    &(struct finding){ .kind = "lock",
					       .share = share,
					       .is_of_all_time = sleeps,
					       .object_id = lock->object_id,
					       .subject = lock->object ?: "unknown memory",
					       .label = lock->label,
					       .tag = lock->field ?: WHOLE_OBJECT_LOCK_TAG,
					       .evidence = evidence,
					       .advice = remedy(lock),
					       .view = "sharing" });
}

static struct error *add_unnamed(struct sleep_cost cost, struct findings *findings)
{
	if (cost.kernel < LEAST_UNNAMED_SHARE)
		return NULL;
	AUTO_FREE char *evidence = text_format(
		"About %s of the CPU time is the kernel putting threads to sleep on locks and waking"
		" them, but no one lock has enough samples to be named.",
		format_percent(cost.kernel).text);
	TRY_ALLOC(evidence);
	findings->explained_kernel_share += cost.kernel;
	return findings_add(
		findings,
		&(struct finding){
			.kind = "lock",
			.share = cost.kernel,
			.is_of_all_time = true,
			.subject = "unknown locks",
			.evidence = evidence,
			.advice =
				"Record for longer or with a higher -F, and with -g for the callers.",
			.view = "callers" });
}

struct error *lock_findings_add(struct report *report, const struct sharing *sharing,
				struct contended_locks *locks, struct findings *findings)
{
	/* A lock held for long has too few samples to show a fight, but sleeping shows it. */
	struct sleep_cost on_any;
	TRY(weigh_sleeping(report, NULL, &on_any));
	if (on_any.kernel >= LEAST_SHARE)
		TRY(contended_locks_add_quiet(locks, report, sharing));
	double of_all_locks = 0;
	VEC_FOREACH(lock, &locks->list)
		of_all_locks += lock->share;
	size_t before = findings->list.count;
	VEC_FOREACH(lock, &locks->list) {
		if (!(lock->share > 0))
			continue;
		struct sleep_cost cost;
		TRY(weigh_sleeping(report, lock->family, &cost));
		/* The samples do not say for which lock a thread slept. */
		cost.kernel *= lock->share / of_all_locks;
		TRY(add_finding(report, lock, cost, findings));
	}
	return findings->list.count == before ? add_unnamed(on_any, findings) : NULL;
}
