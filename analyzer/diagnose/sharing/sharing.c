#include "analyzer/diagnose/sharing/sharing.h"

#include <math.h>

#include "analyzer/diagnose/sharing/sharing.sql.h"
#include "analyzer/diagnose/sharing/steady.h"
#include "base/number.h"

enum {
	ENOUGH_SAMPLES = 100,	 /* in each of two threads, to say that there is no sharing */
	ENOUGH_ADDRESSES = 20,	 /* exact or derived ones, likewise */
	ENOUGH_POOLED_LINES = 8, /* of one array, to judge them together */
};

/* A suspect line with less of the cost is not worth a doubt. */
#define SUSPECT_SHARE 0.0005
/* An instruction this busy may be contended, so it matters if its addresses are not known. */
#define UNPLACED_SHARE 0.05

/* The lines of one origin that have no verdict of their own. */
struct pool {
	int64_t origin_id;
	struct handovers handovers;
	struct shared_line sum; /* its touches are those of the line with most handovers */
	int64_t best_handovers;
};

static const char *doubt_of(const struct db_rows *row, const struct report *report)
{
	if (!report->totals.addressed)
		return report_why_no_data(report);
	if (db_int(row, "only_faults"))
		return "page faults show only the first access to each page; record with the "
		       "default source";
	if (db_int(row, "samples") >= ENOUGH_SAMPLES && db_int(row, "addressed") < ENOUGH_ADDRESSES)
		return "too few samples have an exact data address";
	if (db_int(row, "second_thread_samples") < ENOUGH_SAMPLES &&
	    (db_int(row, "second_thread_samples") || db_int(row, "samples") < ENOUGH_SAMPLES))
		return "no two threads have 100 samples each; record for longer or at a higher rate";
	if (report->totals.samples < ENOUGH_SAMPLES)
		return "too few samples pass the filter";
	/* A load that finds its line modified by another core (HITM) shows a write too. */
	if (!db_int(row, "sees_writes") && !db_int(row, "sees_hitm"))
		return "the samples do not say which accesses write";
	if (db_int(row, "second_thread_samples") &&
	    (double)db_int(row, "busiest_unplaced") >
		    UNPLACED_SHARE * (double)db_int(row, "samples"))
		return "a busy access has no exact address "
		       "(in unoptimised code, -O1 helps)";
	return NULL;
}

static struct error *weigh_evidence(struct report *report, struct sharing *sharing,
				    bool *is_worth_reading)
{
	AUTO_ROWS struct db_rows row = { 0 };
	TRY(db_query(report->db, &row, sql_evidence));
	if (!db_next(&row))
		return db_rows_error(&row);
	*is_worth_reading = db_int(&row, "worth_reading");
	if (report->totals.samples && db_int(&row, "one_task") && !*is_worth_reading)
		sharing->certainty = "only one thread ran";
	else
		sharing->doubt = doubt_of(&row, report);
	return NULL;
}

/* Adds up a line's contended touches. False if the filters choose none of them. */
static bool add_up(const struct touch *touches, size_t count, double part_read,
		   struct shared_line *line)
{
	bool is_chosen = false;
	for (const struct touch *touch = touches, *last = NULL; touch < touches + count; touch++) {
		if (!touch->is_contended)
			continue;
		if (last && last->task_id != touch->task_id) {
			line->turns++;
			line->turns_on_one_cpu += touch->cpu >= 0 && touch->cpu == last->cpu;
		}
		last = touch;
		is_chosen |= touch->is_chosen;
		line->samples++;
		line->hitm += touch->hitm;
		line->has_hitm |= touch->has_hitm;
		/* A thread would spin just as long on a line of its own. */
		if (touch->spins && line->verdict & VERDICT_FALSE)
			continue;
		line->cost += touch->cost / part_read;
		line->store_cost += touch->store_cost / part_read;
	}
	return is_chosen;
}

static struct error *add_to_pool(struct map *pools, struct touch *touches, size_t count,
				 const struct handovers *close, double part_read)
{
	struct pool *pool = map_insert(pools, &(int64_t){ touches->origin_id }, NULL);
	TRY_ALLOC(pool);
	pool->handovers.same += close->same;
	pool->handovers.apart += close->apart;
	pool->handovers.bytes += close->bytes;
	for (size_t i = 0; i < count; i++)
		touches[i].is_contended = true;
	if (!close->apart || !add_up(touches, count, part_read, &pool->sum))
		return NULL;
	pool->sum.lines++;
	if (close->apart > pool->best_handovers) {
		pool->best_handovers = close->apart;
		pool->sum.touches = touches;
		pool->sum.touch_count = count;
	}
	return NULL;
}

static struct error *consider_line(struct report *report, struct touch *touches, size_t count,
				   struct map *pools, struct steady_budget *budget,
				   struct sharing *sharing)
{
	struct judgement judgement;
	TRY(judge_line(touches, count, &judgement));
	if (!judgement.verdict)
		TRY(steady_judge(report->db, touches, count, budget, &judgement));
	double part_read = sharing->touches.part_read;
	struct shared_line line = {
		.verdict = judgement.verdict,
		.touches = touches,
		.touch_count = count,
		.lines = 1,
		.handovers = judgement.handovers.same + judgement.handovers.apart,
	};
	bool is_chosen = add_up(touches, count, part_read, &line);
	if (line.verdict) {
		TRY_ALLOC(!is_chosen || vec_push(&sharing->lines, line));
		return NULL;
	}
	sharing->suspects +=
		judgement.is_suspect && report_share(report, line.cost) >= SUSPECT_SHARE;
	return judgement.close.bytes
		       ? add_to_pool(pools, touches, count, &judgement.close, part_read)
		       : NULL;
}

/* Threads that interleave their elements of an array leave a few samples on each of many lines. */
static struct error *add_pools(const struct map *pools, struct sharing *sharing)
{
	MAP_FOREACH(struct pool, pool, pools) {
		pool->sum.verdict = VERDICT_FALSE;
		pool->sum.handovers = pool->handovers.same + pool->handovers.apart;
		if (pool->sum.lines >= ENOUGH_POOLED_LINES &&
		    handovers_keep_apart(&pool->handovers))
			TRY_ALLOC(vec_push(&sharing->lines, pool->sum));
	}
	return NULL;
}

static int compare_lines(const void *left, const void *right)
{
	const struct shared_line *a = left, *b = right;
	if (a->cost != b->cost)
		return COMPARE(b->cost, a->cost);
	return a->samples != b->samples ? COMPARE(b->samples, a->samples)
					: COMPARE(a->touches, b->touches);
}

struct error *sharing_find(struct report *report, int64_t most_rows, struct sharing *sharing)
{
	bool is_worth_reading = false;
	sharing->touches.part_read = 1;
	TRY(weigh_evidence(report, sharing, &is_worth_reading));
	if (!is_worth_reading)
		return NULL;
	TRY(touches_read(report, most_rows, &sharing->touches));
	TRY_ALLOC(steady_mark(&sharing->touches));

	struct steady_budget budget = STEADY_BUDGET;
	CLEANUP(map_clear) struct map pools = MAP_OF(struct pool, origin_id);
	struct touch *touches = sharing->touches.list.items;
	for (size_t first = 0, end = 0; first < sharing->touches.list.count; first = end) {
		while (end < sharing->touches.list.count &&
		       touch_same_line(&touches[first], &touches[end]))
			end++;
		TRY(consider_line(report, &touches[first], end - first, &pools, &budget, sharing));
	}
	TRY(add_pools(&pools, sharing));
	vec_sort(&sharing->lines, compare_lines);
	return NULL;
}

double sharing_store_share(const struct report *report, const struct shared_line *line)
{
	return report->metric.omits_stores && report->totals.store_cost
		       ? fmin(line->store_cost / report->totals.store_cost, 1)
		       : 0;
}

double sharing_share(const struct report *report, const struct shared_line *line)
{
	return fmin(report_share(report, line->cost), 1);
}

void sharing_clear(struct sharing *sharing)
{
	vec_free(&sharing->touches.list);
	vec_free(&sharing->lines);
}
