/* Plans and probes each event on its own, so that one's refusal cannot hide behind another. */
#include <errno.h>
#include <stdio.h>

#include "collector/doctor/doctor.h"
#include "collector/doctor/own_code.h"
#include "collector/source/planner.h"
#include "collector/source/probe/pattern.h"

enum {
	CYCLES_PERIOD = 1000003, /* a prime that gives some thousands of samples a second */
	HIGHEST_PRECISION = 3,
};

static struct event_finding *add_finding(struct diagnosis *diagnosis, const char *source,
					 const char *pmu)
{
	struct event_finding finding = { .source = source, .highest_precision = -1 };
	finding.probe.cpu = -1;
	snprintf(finding.pmu, sizeof(finding.pmu), "%s", pmu);
	if (!vec_push(&diagnosis->events, finding))
		return NULL;
	return &diagnosis->events.items[diagnosis->events.count - 1];
}

/* Consumes `error`: a refusal is a finding. */
static struct error *keep_refusal(struct event_finding *finding, const struct plan *plan,
				  struct error *error)
{
	if (error->code == ENOMEM)
		return error;
	finding->obstacle = plan->obstacle;
	if (!plan->obstacle.kind)
		obstacle_set(&finding->obstacle, "sysfs", error->message, "");
	notes_clear(&finding->notes);
	error_free(error);
	return NULL;
}

static int find_highest_precision(struct plan *plan, struct event event)
{
	struct planner planner = { .plan = plan };
	for (event.attr.precise_ip = HIGHEST_PRECISION; event.attr.precise_ip;
	     event.attr.precise_ip--)
		if (!planner_try(&planner, &event))
			break;
	return event.attr.precise_ip;
}

static struct error *probe_planned(const struct diagnosis *diagnosis, struct plan *plan,
				   struct event_finding *finding)
{
	const struct event *event = plan->events.items;
	while (event->role != EVENT_SAMPLES)
		event++;
	finding->opens = true;
	finding->event = *event;
	finding->cpu_wide_only = plan->cpu_wide_only;
	/* A plain counter shows whether the PMU has precise sampling at all. */
	if (event->attr.precise_ip || !event_is_recognised(event))
		finding->highest_precision = find_highest_precision(plan, *event);

	struct probe_options options = { .thorough = true };
	CLEANUP(own_code_clear) struct own_code code = { 0 };
	if (event_traits(event).needs_recovery && !(event->attr.sample_type & PERF_SAMPLE_ADDR)) {
		TRY(own_code_open(&code));
		options.recover = own_code_recover;
		options.context = &code;
	}
	TRY(probe_event(plan, event, options, &finding->probe));
	doctor_judge(&diagnosis->facts.cpu, finding);
	return NULL;
}

static struct error *examine_request(struct diagnosis *diagnosis, struct event_finding *finding,
				     struct plan_request request)
{
	TRY_ALLOC(finding);
	request.diagnostic = true;
	CLEANUP(plan_clear) struct plan plan = { 0 };
	struct error *error = plan_build(&request, &finding->notes, &plan);
	if (error)
		return keep_refusal(finding, &plan, error);
	if (request.watch)
		TRY(plan_add_watch(&plan, (uintptr_t)&pattern_hot_word, sizeof(pattern_hot_word),
				   false, &finding->notes));
	return probe_planned(diagnosis, &plan, finding);
}

static struct error *examine_trial(struct diagnosis *diagnosis, const struct source *source,
				   const struct source_trial *trial)
{
	struct event_finding *finding = add_finding(diagnosis, source->name, trial->pmu);
	TRY_ALLOC(finding);
	snprintf(finding->event.name, sizeof(finding->event.name), "%s", trial->spelling);
	const char *spelling = trial->spelling;
	return examine_request(diagnosis, finding,
			       (struct plan_request){ .events = &spelling, .event_count = 1 });
}

static struct error *examine_source(struct diagnosis *diagnosis, const struct source *source,
				    const struct pmus *cores)
{
	AUTO_VEC struct source_trials trials = { 0 };
	if (source->list_trials)
		TRY(source->list_trials(cores, &trials));
	VEC_FOREACH(trial, &trials.list)
		TRY(examine_trial(diagnosis, source, trial));
	if (trials.list.count)
		return NULL;

	bool has_pmu = source->pmu && (!source->hardware || pmu_exists(source->pmu));
	struct event_finding *finding =
		add_finding(diagnosis, source->name, has_pmu ? source->pmu : "");
	struct plan_request request = { .source = source->name,
					.watch = source->traits.watches_range };
	TRY(examine_request(diagnosis, finding, request));
	/* Sysfs lists no event, so the errno of the usual encoding is all that there is to tell. */
	if (source->list_trials)
		finding->obstacle.code = trials.refusal;
	return NULL;
}

/* Tells a machine without counters from one whose counters cannot sample memory. */
static struct error *examine_counter(struct diagnosis *diagnosis, const struct pmu *pmu)
{
	struct event_finding *finding = add_finding(diagnosis, "counter", pmu ? pmu->name : "");
	TRY_ALLOC(finding);
	CLEANUP(plan_clear) struct plan plan;
	const struct plan_request request = { 0 };
	struct planner planner = planner_start(&request, &finding->notes, &plan);
	struct event event =
		pmu ? planner_event(&planner, pmu->type, 0, "%s/cpu-cycles/", pmu->name)
		    : planner_event(&planner, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES,
				    "cycles");
	event.attr.sample_period = CYCLES_PERIOD;
	event.cpus = pmu ? pmu->cpus : plan.cpus;
	finding->event = event;
	struct error *error = pmu ? pmu_set_event(pmu, "cpu-cycles", &event.attr) : NULL;
	error = error ?: planner_add(&planner, &event);
	return error ? keep_refusal(finding, &plan, error)
		     : probe_planned(diagnosis, &plan, finding);
}

static struct error *examine_counters(struct diagnosis *diagnosis, const struct pmus *cores)
{
	size_t before = diagnosis->events.count;
	VEC_FOREACH(pmu, &cores->list)
		if (pmu_has(pmu, "events", "cpu-cycles"))
			TRY(examine_counter(diagnosis, pmu));
	return diagnosis->events.count == before ? examine_counter(diagnosis, NULL) : NULL;
}

struct error *doctor_examine_events(struct diagnosis *diagnosis)
{
	AUTO_VEC struct pmus cores = { 0 };
	struct error *error = pmu_list_cores(&diagnosis->facts.online, &cores);
	if (error && error->code == ENOMEM)
		return error;
	/* Planning PEBS meets a damaged sysfs again, and then it becomes a finding. */
	if (error)
		cores.list.count = 0;
	error_free(error);
	for (const struct source *const *source = sources; *source; source++)
		TRY(examine_source(diagnosis, *source, &cores));
	return examine_counters(diagnosis, &cores);
}
