#include "analyzer/present/trust_warnings.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "analyzer/present/trust_warnings.sql.h"
#include "analyzer/query/units.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"

enum {
	WANTED_SAMPLES = 1000,
	HIGHEST_ADVISED_HZ = 10000, /* above it, a virtual machine's kernel skips ticks */
	LONGEST_WARNING = 400,
};

struct trust {
	const struct report *report;
	const struct metric_traits *traits;
	const struct table *capture;
	struct notes *warnings;
};

static int64_t total(const struct trust *trust, const char *key)
{
	return table_int(trust->capture, 0, key);
}

/* The recorder may have said the same, with advice that only it can give: then that stands. */
PRINTF_LIKE(3, 4)
static struct error *warn_about(const struct trust *trust, const char *topic, const char *format,
				...)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(trust->report->db, &rows, sql_note_on_topic, DB_TEXT(topic)));
	bool said = false;
	for (; db_next(&rows); said = true)
		TRY(notes_add(trust->warnings, "%s", db_text(&rows, "sentence") ?: ""));
	TRY(db_rows_error(&rows));
	if (said)
		return NULL;
	char line[LONGEST_WARNING];
	va_list args;
	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	return notes_add(trust->warnings, "%s", line);
}

static struct error *warn_of_losses(const struct trust *trust)
{
	int64_t lost = total(trust, "lost"), other = total(trust, "lost_other");
	int64_t throttled = total(trust, "throttled");
	if (!total(trust, "complete"))
		TRY(notes_add(trust->warnings,
			      "Incomplete: the recording is still going on, or was cut short."));
	if (lost)
		TRY(warn_about(
			trust, "were lost because",
			"The kernel dropped %s sample%s (%s), which can skew the shares. Record"
			" at a lower rate.",
			format_count(lost).text, plural(lost),
			format_percent(part_of(lost, lost + total(trust, "samples"))).text));
	if (other)
		TRY(warn_about(
			trust, "records of mappings",
			"The kernel dropped %s record%s of mappings, tasks or first touches, so"
			" some names may be missing.",
			format_count(other).text, plural(other)));
	if (clock_throttling_matters((uint64_t)throttled, (uint64_t)total(trust, "cpu_ns"),
				     total(trust, "frequency_hz")))
		TRY(warn_about(
			trust, "throttled sampling",
			"The kernel throttled sampling %s time%s, and those stretches have no"
			" samples. Record at a lower rate, or raise kernel.perf_event_max_sample_rate.",
			format_count(throttled).text, plural(throttled)));
	return NULL;
}

/*
 * The option that would give so many times the samples. Hardware gets a frequency, since the period
 * that suits one program or event floods the next.
 */
static struct short_text advise_rate(const struct trust *trust, double times)
{
	struct short_text advice = { "at a higher rate (-F)" };
	bool timed = trust->traits->measures_time;
	double hz = (double)total(trust, timed ? "timer_hz" : "frequency_hz");
	double period = (double)total(trust, "period");
	if (total(trust, "lacks_slow_loads"))
		return (struct short_text){ "with a lower --ldlat" };
	if (trust->traits->counts_exactly && period > 1)
		snprintf(advice.text, sizeof(advice.text), "with -c %.0f", ceil(period / times));
	else if (hz < HIGHEST_ADVISED_HZ)
		snprintf(advice.text, sizeof(advice.text), "with -F %.0f",
			 hz > 0 ? fmin(ceil(hz * times / 1000) * 1000, HIGHEST_ADVISED_HZ)
				: HIGHEST_ADVISED_HZ);
	return advice;
}

/* Whether the figures are counts, not estimates. */
static bool sees_everything(const struct trust *trust)
{
	return trust->traits->counts_exactly && total(trust, "period") == 1;
}

static struct error *warn_of_few_samples(const struct trust *trust)
{
	int64_t samples = total(trust, "samples"), chosen = trust->report->totals.samples;
	int64_t costly = trust->report->filtered ? samples : trust->report->totals.costly;
	struct short_text rate = advise_rate(trust, WANTED_SAMPLES / fmax((double)costly, 1));
	if (sees_everything(trust))
		return samples ? NULL
			       : notes_add(trust->warnings, "No samples: no such event happened in"
							    " user mode during the recording.");
	bool is_live = trust->report->wishes.is_live;
	const char *remedy = is_live ? "Choose a longer --window, or sample"
				     : "Run the program for longer, or record";
	if (!samples && is_live)
		return notes_add(trust->warnings, "No samples in these seconds.");
	if (!samples)
		return notes_add(trust->warnings, "No samples: too few to say anything. %s %s.",
				 remedy, rate.text);
	if (samples < FEW_SAMPLES)
		return notes_add(trust->warnings, "Too few samples to trust these shares. %s %s.",
				 remedy, rate.text);
	if (costly < FEW_SAMPLES)
		return notes_add(
			trust->warnings,
			"Too few samples to trust these shares: they rest on about %s. %s %s.",
			format_count(costly).text, remedy, rate.text);
	if (chosen && chosen < FEW_SAMPLES)
		return notes_add(trust->warnings,
				 "Too few samples pass the filter to trust these shares.");
	return NULL;
}

static struct error *warn_of_unsampled_tasks(const struct trust *trust)
{
	int64_t tasks = total(trust, "unsampled_threads"), cpu_ns = total(trust, "cpu_ns");
	int64_t missed_ns = total(trust, "unsampled_cpu_ns");
	if (!tasks || tasks == total(trust, "threads") || part_of(missed_ns, cpu_ns) < 0.05 ||
	    sees_everything(trust) || trust->traits->watches_range)
		return NULL;
	/* Enough for two samples in such a task. */
	double times =
		2e9 * (double)tasks / (double)missed_ns / fmax((double)total(trust, "timer_hz"), 1);
	return warn_about(
		trust, "had no sample",
		"%s of %s tasks had no sample, though they used %s (%s) of the CPU time. A task"
		" shorter than one period is rarely sampled: record %s.",
		format_count(tasks).text, format_count(total(trust, "threads")).text,
		format_duration((double)missed_ns).text,
		format_percent(part_of(missed_ns, cpu_ns)).text,
		advise_rate(trust, trust->traits->measures_time ? fmax(times, 2) : 10).text);
}

static struct error *warn_of_no_addresses(const struct trust *trust)
{
	if (!total(trust, "samples") || total(trust, "all_addressed"))
		return NULL;
	if (text_equal(table_text(trust->capture, 0, "mode"), "import"))
		return warn_about(
			trust, "no data addresses",
			"This capture has no data addresses, so only code can be ranked. To get them,"
			" use `perf mem record` on a machine with PEBS or IBS (most VMs have"
			" neither), or `loadstone record`, which works in VMs too.");
	if (total(trust, "samples") < FEW_SAMPLES)
		return NULL;
	return notes_add(
		trust->warnings,
		"This capture has no data addresses, so only code can be ranked. `loadstone"
		" doctor` tells which sources give them here.");
}

static struct error *warn_of_metric(const struct trust *trust)
{
	const struct metric *metric = &trust->report->metric;
	if (metric->foreign_samples)
		TRY(notes_add(trust->warnings, "%s %s no part in the shares. --metric takes: %s.",
			      format_count(metric->foreign_samples).text,
			      metric->foreign_samples == 1
				      ? "sample measures something else and has"
				      : "samples measure something else and have",
			      metric->choices));
	if (trust->traits->measures_time && total(trust, "all_addressed") >= FEW_SAMPLES &&
	    part_of(total(trust, "stores"), total(trust, "all_addressed")) > 0.5)
		TRY(notes_add(
			trust->warnings,
			"Stores dominate, and a timer often charges a slow store's time to the"
			" stores after it: suspect the ones just before, too."));
	return NULL;
}

struct error *trust_warnings_add(const struct report *report, const struct table *capture,
				 struct notes *warnings)
{
	struct trust trust = { report, &report->metric.traits, capture, warnings };
	TRY(warn_of_losses(&trust));
	TRY(warn_of_few_samples(&trust));
	TRY(warn_of_unsampled_tasks(&trust));
	TRY(warn_of_no_addresses(&trust));
	return warn_of_metric(&trust);
}
