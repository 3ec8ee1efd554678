/* Chooses the source, and adds what every plan has. */
#include "collector/source/plan.h"

#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "collector/source/planner.h"
#include "collector/source/source.h"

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
		plan->cpu_wide_only = false;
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
		if (source && event->source != source->kind)
			return error_new("event '%s' belongs to source %s, not %s", event->name,
					 source_kind_name(event->source),
					 source_kind_name(source->kind));
		if (source_of_kind(event->source)->hardware)
			plan->source = event->source;
	}
	bool verify = plan->source == SOURCE_PEBS && !planner->request->diagnostic;
	return verify ? verify_addresses(planner) : NULL;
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
