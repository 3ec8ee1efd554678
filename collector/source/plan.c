/* Chooses the source, and adds what every plan has. */
#include "collector/source/plan.h"

#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "collector/source/classify.h"
#include "collector/source/planner.h"

const struct source *const sources[] = {
	&source_pebs, &source_ibs, &source_timer, &source_faults, &source_watch, NULL,
};

const struct source *source_of_kind(enum source_kind kind)
{
	const struct source *const *source = sources;
	while (*source && (*source)->kind != kind)
		source++;
	return *source;
}

/* Leaves *source NULL for auto. */
static struct error *find_source(const struct plan_request *request, const struct source **source)
{
	bool automatic = !request->source || text_equal(request->source, "auto");
	*source = automatic && request->watch ? &source_watch : NULL;
	for (const struct source *const *known = sources; *known; known++)
		if (text_equal(source_kind_name((*known)->kind), request->source))
			*source = *known;
	if (!automatic && !*source)
		return error_new("unknown source '%s': use auto, pebs, ibs, timer, faults or watch",
				 request->source);
	if (request->watch && (*source != &source_watch || request->event_count))
		return error_new("--watch is a source of its own: leave out --source and -e");
	return NULL;
}

static struct error *plan_source(struct planner *planner, const struct source *source)
{
	planner->plan->source = source->kind;
	TRY(source->plan(planner));
	return source->hardware && !planner->request->diagnostic ? verify_addresses(planner) : NULL;
}

static struct error *cannot_sample(const struct source *source, struct error *cause)
{
	return cause ? error_wrap(cause, "cannot sample with %s", source->title) : NULL;
}

/* What a source has to say matters only if it is the one chosen. */
static struct error *try_source(const struct planner *planner, const struct source *source,
				struct planner *trial)
{
	struct plan *plan = planner->plan;
	CLEANUP(notes_clear) struct notes notes = { 0 };
	plan->events.count = 0;
	plan->cpu_wide_only = false;
	plan->obstacle = (struct obstacle){ 0 };
	*trial = *planner;
	trial->notes = &notes;
	trial->may_move_on = true;
	struct error *error = plan_source(trial, source);
	trial->notes = planner->notes;
	TRY(error);
	VEC_FOREACH(line, &notes.lines)
		TRY(notes_add(planner->notes, "%s", *line));
	return NULL;
}

/* Only hardware that is there and cannot be used is worth the reader's attention. */
static struct error *pass_over(struct planner *planner, const struct source *source,
			       const struct error *cause)
{
	struct plan *plan = planner->plan;
	free(plan->reason);
	TRY_ALLOC(plan->reason =
			  text_format("%s is unusable: %s", source->title,
				      plan->obstacle.kind ? plan->obstacle.cause : cause->message));
	return notes_add(planner->notes, "not using %s: %s", source->title, cause->message);
}

static struct error *plan_automatically(struct planner *planner)
{
	struct plan *plan = planner->plan;
	struct error *error = NULL;
	for (const struct source *const *at = sources; *at && (*at)->automatic; at++) {
		const struct source *source = *at;
		struct planner trial;
		error_free(error);
		error = try_source(planner, source, &trial);
		if (!error) {
			planner->used_ldlat = trial.used_ldlat;
			if (!plan->reason)
				TRY_ALLOC(plan->reason =
						  strdup(source->hardware
								 ? "the hardware delivers addresses"
								 : "no PEBS or IBS here"));
			return NULL;
		}
		if (error->code == ENOMEM || !source->hardware)
			return cannot_sample(source, error);
		struct error *failure = trial.absent ? NULL : pass_over(planner, source, error);
		if (failure)
			return error_first(failure, error);
	}
	return error;
}

static struct error *plan_chosen(struct planner *planner, const struct source *source)
{
	struct plan *plan = planner->plan;
	TRY(chosen_add_events(planner));
	plan->source = plan->events.items[0].source;
	VEC_FOREACH(event, &plan->events) {
		if (source && event->source != source->kind)
			return error_new("event '%s' belongs to source %s, not %s", event->name,
					 source_kind_name(event->source),
					 source_kind_name(source->kind));
		if (source_of_kind(event->source)->hardware)
			plan->source = event->source;
	}
	return plan->source == SOURCE_PEBS && !planner->request->diagnostic
		       ? verify_addresses(planner)
		       : NULL;
}

static struct error *note_uncovered_cpus(struct planner *planner)
{
	const struct plan *plan = planner->plan;
	struct id_set uncovered = { 0 };
	ID_SET_FOREACH(cpu, &plan->cpus) {
		bool covered = plan->source == SOURCE_WATCH;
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
	attr->sample_period = 1;
	attr->mmap = attr->mmap2 = attr->mmap_data = attr->build_id = 1;
	attr->comm = attr->comm_exec = attr->task = 1;
	return planner_add(planner, &event);
}

static bool has_source(const struct plan *plan, enum source_kind kind)
{
	VEC_FOREACH(event, &plan->events)
		if (event->source == kind)
			return true;
	return false;
}

/* Only on the default clock does PEBS batch its records and date each by its own time stamp. */
static void choose_clock(struct plan *plan)
{
	plan->monotonic = !has_source(plan, SOURCE_PEBS) || !kernel_read_clock(&plan->clock);
	if (plan->monotonic)
		return;
	VEC_FOREACH(event, &plan->events) {
		event->attr.use_clockid = 0;
		event->attr.clockid = 0;
	}
}

static struct error *build(struct planner *planner)
{
	const struct plan_request *request = planner->request;
	struct plan *plan = planner->plan;
	const struct source *source;
	TRY(find_source(request, &source));
	if (request->ldlat_cycles > UINT16_MAX)
		return error_new("--ldlat is at most %d cycles", UINT16_MAX);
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
	if (request->first_touch && !has_source(plan, SOURCE_FAULTS))
		TRY(faults_add_first_touch(planner));
	TRY(add_side_band(planner));
	VEC_FOREACH(event, &plan->events)
		classify_weight(event, &planner->facts.cpu);
	choose_clock(plan);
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

uint64_t plan_now_ns(const struct plan *plan)
{
#ifdef __x86_64__
	if (!plan->monotonic)
		return perf_clock_ns(&plan->clock, __builtin_ia32_rdtsc());
#else
	(void)plan;
#endif
	return clock_monotonic_ns();
}

void plan_clear(struct plan *plan)
{
	vec_free(&plan->events);
	free(TAKE(plan->reason));
}
