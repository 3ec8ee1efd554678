#include "analyzer/present/diff/conditions.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "analyzer/present/diff/change.h"
#include "analyzer/present/diff/conditions.sql.h"
#include "analyzer/present/rates.h"
#include "analyzer/query/units.h"
#include "base/text.h"

struct conditions {
	const struct report *report;
	const char *path;
	int64_t recordings, lost, incomplete, throttled;
	bool attached, imported, heap_tracked, multiplexed;
	double kernel_share; /* of the sampled cost */
	double duration_ns;
	char cpu_model[128];
	int64_t ldlat_cycles; /* 0 if unknown */
	double mean_period;
	double busy_cpus; /* CPU time over elapsed time; 0 if unknown */
};

static struct error *read_conditions(const struct report *report, struct conditions *conditions)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(report->db, &rows, sql_conditions, DB_REAL(LEAST_RUNNING_SHARE)));
	if (!db_next(&rows))
		return db_error(report->db);
	*conditions = (struct conditions){
		.report = report,
		.path = report->db->path,
		.recordings = db_int(&rows, "recordings"),
		.lost = db_int(&rows, "lost"),
		.incomplete = db_int(&rows, "incomplete"),
		.throttled = db_int(&rows, "throttled"),
		.multiplexed = db_int(&rows, "multiplexed"),
		.attached = db_int(&rows, "attached"),
		.imported = db_int(&rows, "imported"),
		.kernel_share = db_real(&rows, "kernel_share"),
		.duration_ns = db_real(&rows, "duration_ns"),
		.heap_tracked = db_int(&rows, "heap_tracked"),
		.ldlat_cycles = db_int(&rows, "ldlat_cycles"),
		.mean_period = db_real(&rows, "mean_period"),
		.busy_cpus = db_real(&rows, "busy_cpus"),
	};
	snprintf(conditions->cpu_model, sizeof(conditions->cpu_model), "%s",
		 db_text(&rows, "cpu_model") ?: "");
	return NULL;
}

/* The side that has much in the kernel while the other did not sample it, or NULL. */
static const struct conditions *alone_in_kernel(const struct conditions *before,
						const struct conditions *after)
{
	const double much = 0.02;
	if (before->kernel_share >= much && !after->report->metric.samples_kernel)
		return before;
	return after->kernel_share >= much && !before->report->metric.samples_kernel ? after : NULL;
}

static struct error *refuse_unlike(const struct conditions *before, const struct conditions *after)
{
	const struct metric *first = &before->report->metric, *second = &after->report->metric;
	if (!text_equal(first->source, second->source))
		return error_new(
			"cannot compare different sources: %s is from %s (%s) and %s from %s "
			"(%s); record both with the same --source",
			before->path, first->source, first->description, after->path,
			second->source, second->description);
	if (!text_equal(first->name, second->name))
		return error_new("cannot compare different measures: %s has %s and %s has %s; "
				 "record both alike, or choose one that both have with --metric",
				 before->path, first->choices, after->path, second->choices);
	/* With PEBS, `accesses` means the stores where no load was sampled. */
	if (first->unit == METRIC_EVENTS && !text_equal(first->description, second->description))
		return error_new("cannot compare different measures: %s has %s and %s has %s; "
				 "record both alike, or use --metric stores",
				 before->path, first->description, after->path,
				 second->description);
	const struct conditions *alone = alone_in_kernel(before, after);
	if (alone && !alone->imported)
		return error_new(
			"cannot compare a capture that samples the kernel, %s, with one that does not; record both with --kernel, or neither",
			alone->path);
	if (before->ldlat_cycles && after->ldlat_cycles &&
	    before->ldlat_cycles != after->ldlat_cycles)
		return error_new(
			"cannot compare loads above different latencies: %" PRId64
			" cycles in %s and %" PRId64 " in %s; record both with the same --ldlat",
			before->ldlat_cycles, before->path, after->ldlat_cycles, after->path);
	return NULL;
}

static struct error *warn_of_gaps(const struct conditions *it, struct notes *warnings)
{
	if (it->incomplete)
		TRY(notes_add(warnings, "%s is incomplete, so its costs may be too low.",
			      it->path));
	if (it->lost)
		TRY(notes_add(warnings, "%s lost %s samples, so its costs are too low.", it->path,
			      format_count(it->lost).text));
	if (it->throttled || it->multiplexed)
		TRY(notes_add(warnings, "%s was %s, so its costs may be too low.", it->path,
			      it->multiplexed ? "multiplexed" : "throttled"));
	return NULL;
}

static bool differ(double a, double b)
{
	return fabs(a - b) > 0.1 * fmin(a, b);
}

static struct error *warn_of_differences(const struct conditions *before,
					 const struct conditions *after, struct notes *warnings)
{
	if (before->recordings != after->recordings)
		TRY(notes_add(warnings,
			      "The captures hold %" PRId64 " and %" PRId64
			      " recordings: compare shares, not costs.",
			      before->recordings, after->recordings));
	else if ((before->attached || after->attached) &&
		 differ(before->duration_ns, after->duration_ns))
		TRY(notes_add(warnings,
			      "The recordings lasted %s and %s: compare shares, not costs.",
			      format_duration(before->duration_ns).text,
			      format_duration(after->duration_ns).text));
	if (*before->cpu_model && *after->cpu_model &&
	    !text_equal(before->cpu_model, after->cpu_model))
		TRY(notes_add(warnings, "The CPUs differ: %s and %s.", before->cpu_model,
			      after->cpu_model));
	const struct conditions *alone = alone_in_kernel(before, after);
	if (alone)
		TRY(notes_add(warnings,
			      "Only %s has samples in the kernel, so its costs are higher.",
			      alone->path));
	if (before->heap_tracked != after->heap_tracked)
		TRY(notes_add(warnings, "Only %s tracked the heap, so heap objects do not pair up.",
			      (before->heap_tracked ? before : after)->path));
	if (before->report->metric.unit == METRIC_SAMPLES &&
	    differ(before->mean_period, after->mean_period))
		TRY(notes_add(warnings,
			      "The sampling periods differ: compare shares, not counts."));
	return NULL;
}

/* A program that sleeps looks the same, which errs on the side of no false alarm. */
static bool is_unsteady(double before_cpus, double after_cpus)
{
	double fewer = fmin(before_cpus, after_cpus);
	return fewer > 0 && (fewer < 0.9 || differ(before_cpus, after_cpus));
}

struct error *conditions_compare(struct report *const reports[], struct notes *warnings,
				 bool *unsteady)
{
	struct conditions sides[SIDE_COUNT];
	for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
		TRY(read_conditions(reports[side], &sides[side]));
		if (reports[side]->totals.whole_cost <= 0)
			return error_new("%s has no samples to compare; record for longer, or at a "
					 "higher rate",
					 sides[side].path);
		TRY(warn_of_gaps(&sides[side], warnings));
		VEC_FOREACH(note, &reports[side]->filter_notes.lines)
			TRY(notes_add(warnings, "%s: %s", sides[side].path, *note));
	}
	TRY(refuse_unlike(&sides[BEFORE], &sides[AFTER]));
	*unsteady = is_unsteady(sides[BEFORE].busy_cpus, sides[AFTER].busy_cpus);
	return warn_of_differences(&sides[BEFORE], &sides[AFTER], warnings);
}
