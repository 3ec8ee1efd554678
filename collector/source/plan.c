/* Chooses the source, and adds what every plan has. */
#include "collector/source/plan.h"

#include <errno.h>
#include <stdio.h>

#include "base/text.h"
#include "collector/source/kinds/kinds.h"

static struct error *unknown_source(const char *name)
{
	char list[256] = "auto";
	for (const struct source *const *known = sources; *known; known++) {
		size_t length = strlen(list);
		snprintf(list + length, sizeof(list) - length, "%s%s", known[1] ? ", " : " or ",
			 (*known)->name);
	}
	return error_new("unknown source '%s': use %s", name, list);
}

/* Leaves *source NULL for auto. */
static struct error *find_source(const struct plan_request *request, const struct source **source)
{
	bool automatic = !request->source || text_equal(request->source, "auto");
	*source = automatic && request->watch ? &source_watch : NULL;
	for (const struct source *const *known = sources; *known; known++)
		if (text_equal((*known)->name, request->source))
			*source = *known;
	if (!automatic && !*source)
		return unknown_source(request->source);
	if (request->watch && (*source != &source_watch || request->event_count))
		return error_new("--watch is a source of its own: leave out --source and -e");
	return NULL;
}

static struct error *plan_source(struct planner *planner, const struct source *source)
{
	planner->plan->source = source;
	TRY(source->plan(planner));
	return source->hardware && !planner->request->diagnostic ? verify_addresses(planner) : NULL;
}

static struct error *cannot_sample(const struct source *source, struct error *cause)
{
	return cause ? error_wrap(cause, "cannot sample with %s", source->title) : NULL;
}

/* What a source has to say matters only if it is the one chosen. */
static struct error *try_hardware(struct planner *planner, const struct source *source,
				  bool *absent)
{
	CLEANUP(notes_clear) struct notes notes = { 0 };
	struct planner trial = *planner;
	trial.notes = &notes;
	trial.may_move_on = true;
	struct error *error = plan_source(&trial, source);
	*absent = trial.absent;
	TRY(error);
	planner->used_ldlat = trial.used_ldlat;
	VEC_FOREACH(line, &notes.lines)
		TRY(notes_add(planner->notes, "%s", *line));
	return NULL;
}

static struct error *give_reason(struct plan *plan, const char *usual)
{
	TRY_ALLOC(plan->reason = plan->reason ?: strdup(usual));
	return NULL;
}

static struct error *note_unusable(struct planner *planner, const struct source *source,
				   const struct error *error)
{
	struct plan *plan = planner->plan;
	const char *cause = plan->obstacle.kind ? plan->obstacle.cause : error->message;
	free(plan->reason);
	TRY_ALLOC(plan->reason = text_format("%s is unusable: %s", source->title, cause));
	return notes_add(planner->notes, "not using %s: %s", source->title, error->message);
}

static struct error *plan_automatically(struct planner *planner)
{
	struct plan *plan = planner->plan;
	for (const struct source *const *source = sources; *source; source++) {
		if (!(*source)->hardware)
			continue;
		bool absent;
		struct error *error = try_hardware(planner, *source, &absent);
		if (!error)
			return give_reason(plan, "the hardware delivers addresses");
		if (error->code == ENOMEM)
			return error;
		struct error *failure = absent ? NULL : note_unusable(planner, *source, error);
		error_free(error);
		TRY(failure);
		plan->events.count = 0;
		plan->cpu_wide_only = planner->request->cpu_wide;
		plan->obstacle = (struct obstacle){ 0 };
	}
	TRY(cannot_sample(&source_timer, plan_source(planner, &source_timer)));
	return give_reason(plan, "no PEBS or IBS here");
}

static struct error *plan_chosen(struct planner *planner, const struct source *source)
{
	struct plan *plan = planner->plan;
	TRY(chosen_add_events(planner));
	plan->source = plan->events.items[0].source;
	VEC_FOREACH(event, &plan->events) {
		if (source && event->source != source)
			return error_new("event '%s' belongs to source %s, not %s", event->name,
					 event->source->name, source->name);
		if (event->source->hardware)
			plan->source = event->source;
	}
	bool verify = plan->source->always_has_address && !planner->request->diagnostic;
	return verify ? verify_addresses(planner) : NULL;
}

static struct error *note_uncovered_cpus(struct planner *planner)
{
	const struct plan *plan = planner->plan;
	struct id_set uncovered = { 0 };
	ID_SET_FOREACH(cpu, &plan->cpus) {
		/* Breakpoints are added later, on every CPU. */
		bool covered = plan->source->traits.watches_range;
		VEC_FOREACH(event, &plan->events)
			covered |= id_set_has(&event->cpus, cpu);
		if (!covered)
			id_set_add(&uncovered, cpu);
	}
	if (!id_set_count(&uncovered))
		return NULL;
	AUTO_FREE char *list = id_set_format(&uncovered);
	TRY_ALLOC(list);
	return notes_add(
		planner->notes,
		"no event covers CPU%s %s, so nothing is sampled there; taskset can keep the program off",
		id_set_count(&uncovered) > 1 ? "s" : "", list);
}

static struct error *add_side_band(struct planner *planner)
{
	struct event event =
		planner_event(planner, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, "dummy");
	struct perf_event_attr *attr = &event.attr;
	event.role = EVENT_SIDE_BAND;
	attr->exclude_kernel = 1;
	attr->sample_period = 1;
	attr->mmap = attr->mmap2 = attr->mmap_data = attr->build_id = 1;
	attr->comm = attr->comm_exec = attr->task = 1;
	return planner_add(planner, &event);
}

static bool counts_faults(const struct plan *plan)
{
	VEC_FOREACH(event, &plan->events)
		if (event_traits(event).counts_faults)
			return true;
	return false;
}

static bool measures_time(const struct plan *plan)
{
	VEC_FOREACH(event, &plan->events)
		if (event_traits(event).measures_time)
			return true;
	return false;
}

static struct error *build(struct planner *planner)
{
	const struct plan_request *request = planner->request;
	struct plan *plan = planner->plan;
	const struct source *source;
	TRY(find_source(request, &source));
	if (request->ldlat_cycles > UINT16_MAX)
		return error_new("--ldlat is at most %d cycles", UINT16_MAX);
	if (request->stack_bytes && planner->facts.cpu.vendor == CPU_NOT_X86)
		return error_new("only x86-64 stacks are unwound: use --call-graph fp");
	if (request->event_count)
		TRY(plan_chosen(planner, source));
	else if (source)
		TRY(cannot_sample(source, plan_source(planner, source)));
	else
		TRY(plan_automatically(planner));

	if (!request->diagnostic)
		TRY(note_uncovered_cpus(planner));
	if (request->ldlat_cycles && !planner->used_ldlat)
		TRY(notes_add(
			planner->notes,
			"--ldlat is ignored: it needs PEBS loads, or IBS from Zen 5 and Linux 6.15"));
	/* A source that traps at every event would have its own cost accounted for. */
	if (!request->diagnostic && !plan->source->traits.counts_exactly && !measures_time(plan))
		TRY(timer_add_account(planner));
	if (request->first_touch && !counts_faults(plan))
		TRY(faults_add_first_touch(planner));
	if (request->is_balanced)
		TRY(faults_add_starts(planner));
	TRY(add_side_band(planner));
	VEC_FOREACH(event, &plan->events)
		event_explain(event, &planner->facts.cpu);
	return NULL;
}

struct error *plan_build(const struct plan_request *request, struct notes *notes, struct plan *plan)
{
	struct planner planner = planner_start(request, notes, plan);
	struct error *error = build(&planner);
	if (error)
		plan_clear(plan);
	return error;
}

void plan_clear(struct plan *plan)
{
	vec_free(&plan->events);
	free(TAKE(plan->reason));
}
