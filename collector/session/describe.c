#include "collector/session/describe.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "collector/pages/paging.h"
#include "collector/process/proc/proc.h"

typedef VEC(char) characters;

static struct error *append(characters *line, const char *text)
{
	for (; *text; text++)
		TRY_ALLOC(vec_push(line, *text));
	return NULL;
}

static struct error *append_word(characters *line, const char *word)
{
	AUTO_FREE char *quoted = text_quote(word);
	TRY_ALLOC(quoted);
	TRY(append(line, line->count ? " " : ""));
	return append(line, quoted);
}

static struct error *command_line(char *const *command, pid_t pid, characters *line)
{
	AUTO_FREE char *words = NULL;
	size_t size = 0;
	if (!command)
		error_free(proc_command_line(pid, &words, &size));
	while (size && !words[size - 1])
		size--;
	for (size_t at = 0; at < size; at += strlen(words + at) + 1)
		TRY(append_word(line, words + at));
	for (; command && *command; command++)
		TRY(append_word(line, *command));
	struct proc_stat stat;
	if (!line->count && proc_stat_read(pid, pid, &stat))
		TRY(append_word(line, stat.comm));
	TRY_ALLOC(!line->count || vec_push(line, 0));
	return NULL;
}

/* Only the head of the file is read: the kernel visits every CPU for the rest. */
static const char *cpu_model(char *buffer, int size)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	char *model = NULL;
	while (file && !model && fgets(buffer, size, file) && *buffer != '\n')
		if (strncmp(buffer, "model name", strlen("model name")) == 0)
			model = strstr(buffer, ": ");
	if (file)
		fclose(file);
	if (!model)
		return NULL;
	model[strcspn(model, "\n")] = 0;
	return model + 2;
}

/* A process can be denied huge pages with prctl. A launched one inherits that from us. */
static const char *huge_page_mode(pid_t pid)
{
	AUTO_FREE char *status = NULL;
	error_free(file_read(&status, NULL, "/proc/%d/status", pid ?: getpid()));
	return status && strstr(status, "\nTHP_enabled:\t0") ? "never" : paging_huge_mode();
}

struct error *describe_start(struct pipeline *pipeline, const struct plan *plan,
			     const struct session_options *options)
{
	const struct sampled_target *target = &options->target;
	char *const *command = target->kind == TARGET_COMMAND ? options->command : NULL;
	pid_t pid = target->ids.count ? target->ids.items[0] : 0;
	AUTO_VEC characters line = { 0 };
	if (command || pid)
		TRY(command_line(command, pid, &line));
	struct utsname system;
	uname(&system);
	char buffer[256];
	struct recording_info info = {
		.mode = command ? "launch" : "attach",
		.command = command || pid ? line.items : target->phrase,
		.host = system.nodename,
		.kernel = system.release,
		.arch = system.machine,
		.cpu_model = cpu_model(buffer, sizeof(buffer)),
		.source = plan->source->name,
		.source_reason = plan->reason,
		.page_size = (uint64_t)getpagesize(),
		.started_at = time(NULL),
		.tlb_entries = paging_tlb_entries(),
		.huge_pages = huge_page_mode(pid),
	};
	TRY(caches_read(&info.caches, &options->events.target_cpus));
	return pipeline_describe(pipeline, &info);
}

/* -F sets every event, so it has to start from the mean of their frequencies. */
static double mean_hz(const struct plan *plan)
{
	double sum = 0, count = 0;
	VEC_FOREACH(event, &plan->events) {
		if (event->role == EVENT_SAMPLES && event->attr.freq) {
			sum += (double)event->attr.sample_freq;
			count++;
		}
	}
	return sum / MAX(count, 1);
}

/* The option that takes `factor` times as many samples. */
static void rate_option(const struct plan *plan, double factor, char *option, size_t size)
{
	const struct event *event = plan->events.items;
	while (event->role != EVENT_SAMPLES && event < plan->events.items + plan->events.count - 1)
		event++;
	double period = (double)MAX(event->attr.sample_period, 1);
	if (event->attr.freq || event_traits(event).measures_time) {
		double hz = event->attr.freq ? mean_hz(plan) : (double)NS_PER_SECOND / period;
		snprintf(option, size, "-F %.0f", MAX(hz * factor, 1));
	} else {
		snprintf(option, size, "-c %" PRIu64, (uint64_t)(period / factor) + 1);
	}
}

/* Samples that were lost although their ring had room, so that no option of the recorder helps. */
static struct error *describe_untaken(const struct plan *plan, uint64_t count, double part,
				      struct notes *notes)
{
	const uint64_t worth_advice = 20; /* a few are skipped at any rate */
	bool timed = false;
	VEC_FOREACH(event, &plan->events)
		timed |= event->role == EVENT_SAMPLES && event_traits(event).measures_time;
	char option[64];
	rate_option(plan, 0.25, option, sizeof(option));
	bool advise = timed && count >= worth_advice && 1000 * part >= 1;
	return notes_add(
		notes,
		"%" PRIu64 " samples (%.1f%%) were lost because %s; the rings had room%s%s%s",
		count, 100 * part,
		timed ? "the kernel skipped ticks of the timer, as it does when its interrupts are too slow for the rate"
		      : "the kernel or the processor discarded them",
		advise ? ", and " : "", advise ? option : "", advise ? " would skip fewer" : "");
}

static struct error *describe_losses(const struct session_outcome *outcome, struct notes *notes)
{
	const struct pipeline_totals *totals = outcome->totals;
	uint64_t in_rings = MIN(outcome->lost_in_rings, totals->lost);
	double all = (double)(totals->samples + totals->lost);
	char option[64];
	if (in_rings) {
		double part = (double)in_rings / all;
		rate_option(outcome->plan, MAX(1 - part, 0.001) * 0.8, option, sizeof(option));
		TRY(notes_add(
			notes,
			"%" PRIu64
			" samples (%.1f%%) were lost because the recorder fell behind; %s would fit, and -m %zu would ride out longer stalls",
			in_rings, 100 * part, option, 4 * outcome->ring_pages));
	}
	if (totals->lost > in_rings)
		TRY(describe_untaken(outcome->plan, totals->lost - in_rings,
				     (double)(totals->lost - in_rings) / all, notes));
	if (totals->lost_other)
		TRY(notes_add(
			notes,
			"%" PRIu64
			" records of mappings, tasks or first touches were lost; /proc was read again, but short-lived ones may be missing",
			totals->lost_other));
	if (!clock_throttling_matters(totals->throttled, outcome->cpu_ns,
				      mean_hz(outcome->plan) > 0))
		return NULL;
	rate_option(outcome->plan, 0.5, option, sizeof(option));
	return notes_add(
		notes,
		"the kernel throttled sampling %" PRIu64
		" times, which leaves gaps; use %s, or raise kernel.perf_event_max_sample_rate",
		totals->throttled, option);
}

static struct error *describe_missed_tasks(const struct session_outcome *outcome,
					   struct notes *notes)
{
	enum {
		FEW_TASKS = 8,
		WORTH_SAYING_PERCENT = 2,
		MOST_SPEED_UP = 20
	};
	const struct task_census *census = &outcome->census;
	if (outcome->program_ended && census->running_processes)
		TRY(notes_add(
			notes,
			"%" PRIu64
			" child process(es) outlived the program and were sampled no further; attach to a daemon with -p",
			census->running_processes));
	if (census->unsampled_tasks < FEW_TASKS ||
	    100 * census->unsampled_cpu_ns <= WORTH_SAYING_PERCENT * outcome->cpu_ns)
		return NULL;
	char option[64];
	rate_option(outcome->plan, MOST_SPEED_UP, option, sizeof(option));
	return notes_add(
		notes,
		"%" PRIu64 " of %" PRIu64
		" tasks had no sample, being shorter than one period; they used about %.0f ms, %.0f%% of the CPU time; try %s",
		census->unsampled_tasks, outcome->totals->tasks,
		(double)census->unsampled_cpu_ns / NS_PER_MS,
		100.0 * (double)census->unsampled_cpu_ns / (double)outcome->cpu_ns, option);
}

struct error *describe_outcome(const struct session_outcome *outcome, struct notes *notes)
{
	TRY(describe_losses(outcome, notes));
	const struct pipeline_totals *totals = outcome->totals;
	if (100 * totals->denied > totals->samples)
		TRY(notes_add(
			notes,
			"%.0f%% of the samples are of processes whose mappings may not be read, so they have no names; give loadstone CAP_SYS_PTRACE, or run it as root",
			100.0 * (double)totals->denied / (double)totals->samples));
	return describe_missed_tasks(outcome, notes);
}
