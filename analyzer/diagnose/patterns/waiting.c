#include "analyzer/diagnose/patterns/waiting.h"

#include <math.h>

#include "analyzer/diagnose/patterns/hot_walks.h"
#include "analyzer/diagnose/patterns/waiting.sql.h"
#include "analyzer/query/account.h"
#include "analyzer/query/units.h"
#include "base/text.h"

/* Of the time. Below it, even perfect caches would not make the program a quarter faster. */
static const double BOUND_SHARE = 0.2;
/* Of the time on data. If more cannot be judged, the rest says too little. */
static const double MOST_UNJUDGED_PART = 0.5;

/* Parts of the time on data. */
struct data_parts {
	double waiting, unjudged;
	double delayed;	   /* arithmetic that may be waiting for its loads */
	double of_samples; /* that time, as a share of the chosen samples */
	double in_kernel;  /* the same for the kernel's samples, which are not judged */
	double unknown;	   /* and for a timer's samples in code that could not be read */
};

static struct error *divide_data(struct report *report, double contended, struct data_parts *parts)
{
	TRY(hot_walks_find(report));
	AUTO_ROWS struct db_rows sums = { 0 };
	TRY(db_query(report->db, &sums, sql_waiting_sums,
		     DB_INT(report->metric.traits.measures_time),
		     DB_INT(report->metric.samples_kernel)));
	if (!db_next(&sums))
		return db_rows_error(&sums);
	parts->in_kernel = report_share(report, db_real(&sums, "kernel"));
	parts->unknown = report_share(report, db_real(&sums, "unknown"));
	double data = db_real(&sums, "data");
	if (data <= 0)
		return NULL;
	parts->of_samples = report_share(report, data);
	parts->waiting = fmin(db_real(&sums, "waiting") / data + contended / parts->of_samples, 1);
	parts->delayed = db_real(&sums, "delayed") / data;
	parts->unjudged = fmin(1 - db_real(&sums, "judged") / data, 1 - parts->waiting);
	return NULL;
}

static const char *describe_way(const struct db_rows *walk)
{
	const char *pattern = db_text(walk, "pattern");
	if (text_equal(pattern, "sequential"))
		return "goes in order through";
	if (text_equal(pattern, "stride"))
		return "strides through";
	if (text_equal(pattern, "chase"))
		return db_int(walk, "is_ordered") ? "follows links that lie in order through"
						  : "chases through";
	return text_equal(pattern, "random") ? "jumps about in" : "uses";
}

static const char *rule_out(const struct db_rows *walk)
{
	const char *pattern = db_text(walk, "pattern");
	if (!pattern)
		return "How its addresses advance could not be read, so nothing is ruled out there.";
	if (text_equal(pattern, "stride"))
		return "That rules out random access and pointer chasing. The stride is left alone, as the loop"
		       " is short or blocked, or may use much of each element.";
	bool is_ordered = text_equal(pattern, "sequential") || db_int(walk, "is_ordered");
	if (is_ordered && db_is_null(walk, "used_bytes"))
		return "A prefetcher can follow that, which rules out scattered misses. How much of each"
		       " cache line it uses could not be read.";
	if (is_ordered)
		return "A prefetcher can follow that, which rules out scattered misses, and no stride or unused"
		       " field wastes much of it: what is left is to move fewer bytes, or to do more in each pass.";
	if (db_int(walk, "prefetches"))
		return "It prefetches already, and no stride or layout was found to waste cache lines.";
	if (db_int(walk, "bytes") <= db_int(walk, "large_bytes"))
		return "That fits in the last cache, which rules out misses to main memory; no stride or"
		       " layout was found to waste cache lines.";
	return "Too few of its samples are plainly scattered to advise a change.";
}

static struct error *tell_main_wait(struct report *report, const char *amount, char **verdict)
{
	AUTO_ROWS struct db_rows walk = { 0 };
	TRY(db_query(report->db, &walk, sql_main_wait));
	if (!db_next(&walk) || db_is_null(&walk, "bytes"))
		*verdict = text_format("%s waits for memory.", amount);
	else
		*verdict =
			text_format("%s waits for memory, most of all where %s %s %s of %s. %s",
				    amount, db_text(&walk, "code") ?: "the code",
				    describe_way(&walk), format_bytes(db_real(&walk, "bytes")).text,
				    db_text(&walk, "label") ?: "?", rule_out(&walk));
	return db_rows_error(&walk);
}

static struct error *judge(struct report *report, double contended, struct waiting *waiting)
{
	struct account account;
	struct data_parts parts = { 0 };
	TRY(account_read(report, &account));
	TRY(divide_data(report, contended, &parts));
	bool is_of_all = !report->filtered && account_measures(&account, ACCOUNT_DATA);
	if (!is_of_all && !report->metric.traits.measures_time) {
		AUTO_FREE char *text = text_format("about %s of the sampled cost",
						   format_percent(parts.waiting).text);
		TRY_ALLOC(text);
		return tell_main_wait(report, text, &waiting->verdict);
	}
	double data = is_of_all ? account_share(&account, ACCOUNT_DATA) : parts.of_samples;
	double share = data * parts.waiting,
	       open = data * (parts.unjudged + parts.delayed) + parts.in_kernel;
	open += is_of_all ? account_share(&account, ACCOUNT_UNKNOWN) : parts.unknown;
	waiting->is_minor = share + (open + parts.in_kernel) / 2 < BOUND_SHARE;
	if (is_of_all && (waiting->is_minor || parts.unjudged <= MOST_UNJUDGED_PART))
		waiting->share = share;
	AUTO_FREE char *amount =
		text_format("%s%s of the %s", share < 0.005 ? "under 1%" : "about ",
			    share < 0.005 ? "" : format_percent(share).text,
			    is_of_all ? "CPU time" : "chosen samples' time");
	TRY_ALLOC(amount);
	if (waiting->is_minor)
		waiting->verdict =
			text_format("this is not bound by memory, as %s waits for it.", amount);
	else if (share < BOUND_SHARE)
		waiting->verdict =
			text_format("%s waits for memory; for another %s, that is unknown.", amount,
				    format_percent(open).text);
	else
		TRY(tell_main_wait(report, amount, &waiting->verdict));
	return NULL;
}

struct error *waiting_estimate(struct report *report, double contended, struct waiting *waiting)
{
	*waiting = (struct waiting){ NAN };
	const char *doubt;
	TRY(hot_walks_doubt(report, &doubt));
	if (!doubt && report->totals.samples < FEW_SAMPLES)
		doubt = "there are too few samples";
	if (!doubt && !report->metric.traits.measures_time)
		doubt = report_why_no_data(report);
	if (doubt)
		waiting->verdict =
			text_format("whether it waits for memory is unknown, as %s.", doubt);
	else
		TRY(judge(report, contended, waiting));
	TRY_ALLOC(waiting->verdict);
	return NULL;
}

void waiting_clear(struct waiting *waiting)
{
	free(TAKE(waiting->verdict));
}
