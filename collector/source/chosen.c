/* The events that -e names: finds each one's PMU and encoding, and hands it to its source. */
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "collector/source/kinds/kinds.h"
#include "collector/source/pmu/event_spelling.h"

static const struct generic_event {
	const char *name;
	uint32_t type;
	uint64_t config;
} generic_events[] = {
	{ "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
	{ "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
	{ "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
};

static const struct generic_event *find_generic(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(generic_events); i++)
		if (strcasecmp(generic_events[i].name, name) == 0)
			return &generic_events[i];
	return NULL;
}

/* "r82d0" or "r0x82d0". */
static bool read_raw(const char *name, uint64_t *config)
{
	struct cursor text = cursor_over(name, strlen(name));
	if (!cursor_accept(&text, "r"))
		return false;
	cursor_accept(&text, "0x");
	*config = cursor_number(&text, 16);
	return !text.failed && !cursor_left(&text);
}

static struct error *apply_term(const struct pmu *pmu, const struct event_term *term,
				struct perf_event_attr *attr)
{
	uint64_t config;
	if (text_equal(term->name, "period") || text_equal(term->name, "freq")) {
		attr->freq = text_equal(term->name, "freq");
		attr->sample_period = term->value;
		return term->value ? NULL : error_new("%s must be at least 1", term->name);
	}
	if (!pmu)
		return error_new("it takes only the terms period, freq and name");
	if (!term->has_value && pmu_has(pmu, "events", term->name))
		return pmu_set_event(pmu, term->name, attr);
	if (!term->has_value && read_raw(term->name, &config))
		return pmu_set(pmu, "config", config, attr);
	return pmu_set(pmu, term->name, term->value, attr);
}

/* Named events go first, so that `ldlat=64,mem-loads` too overrides the event's own ldlat. */
static struct error *apply_terms(const struct pmu *pmu, const struct spelling *spelling,
				 struct perf_event_attr *attr, struct cursor *label)
{
	for (int valued = 0; valued <= 1; valued++) {
		for (struct cursor terms = spelling->terms; cursor_left(&terms);) {
			struct event_term term;
			TRY(event_spelling_next_term(&terms, &term));
			if (cursor_left(&term.text))
				*label = term.text;
			else if (term.has_value == valued)
				TRY(apply_term(pmu, &term, attr));
		}
	}
	return NULL;
}

static void apply_modifiers(const struct modifiers *modifiers, struct perf_event_attr *attr)
{
	attr->precise_ip = modifiers->most_precise ? USUAL_PRECISION : modifiers->precise;
	if (modifiers->user || modifiers->kernel || modifiers->hypervisor) {
		attr->exclude_user = !modifiers->user;
		attr->exclude_kernel = !modifiers->kernel;
		attr->exclude_hv = !modifiers->hypervisor;
	}
}

/* Memory events are useless unless precise, so they count as such even without a `p`. */
static void classify_chosen(const struct planner *planner, const struct pmu *pmu,
			    struct event *event)
{
	bool on_core = pmu && pmu_is_core(pmu->name);
	unsigned precise = event->attr.precise_ip;
	event->attr.precise_ip = precise ?: on_core;
	event_classify(event, pmu ? pmu->name : NULL, &planner->facts.cpu);
	event->attr.precise_ip = precise;
	if (on_core && precise && !event->source->hardware)
		event->source = &source_pebs;
}

/* `event` has its type and, unless the terms give it, its config. `pmu` may be NULL. */
static struct error *add_event(struct planner *planner, const struct spelling *spelling,
			       const struct pmu *pmu, struct event *event)
{
	struct cursor label = { 0 };
	TRY(apply_terms(pmu, spelling, &event->attr, &label));
	apply_modifiers(&spelling->modifiers, &event->attr);
	classify_chosen(planner, pmu, event);
	if (cursor_left(&label))
		snprintf(event->name, sizeof(event->name), "%.*s", (int)cursor_left(&label),
			 (const char *)label.at);
	if (!event->source->add)
		return error_new("it gives no data addresses: use a precise memory event such as "
				 "cpu/mem-loads/pp, or ibs_op//, cpu-clock or minor-faults");
	if (event->role == EVENT_AUXILIARY)
		return NULL; /* a source adds its own leader wherever one is needed */
	return event->source->add(planner, pmu, event);
}

static struct event start_event(const struct planner *planner, const struct spelling *spelling,
				uint32_t type, uint64_t config)
{
	return planner_event(planner, type, config, "%.*s", (int)cursor_left(&spelling->text),
			     (const char *)spelling->text.at);
}

static struct error *add_on_pmu(struct planner *planner, const struct spelling *spelling,
				const struct pmu *pmu, bool name_is_pmu)
{
	struct event event = start_event(planner, spelling, pmu->type, 0);
	event.cpus = pmu->cpus;
	if (!name_is_pmu) {
		struct event_term term = { .value = 1 };
		memcpy(term.name, spelling->name, sizeof(term.name));
		TRY(apply_term(pmu, &term, &event.attr));
	}
	return add_event(planner, spelling, pmu, &event);
}

/* As in perf, an event that names no PMU in particular goes on every kind of core. */
static struct error *add_on_cores(struct planner *planner, const struct spelling *spelling)
{
	AUTO_VEC struct pmus cores = { 0 };
	TRY(pmu_list_cores(&planner->plan->cpus, &cores));
	uint64_t config;
	bool name_is_pmu = spelling->has_terms && pmu_is_core(spelling->name);
	bool known = name_is_pmu || read_raw(spelling->name, &config) ||
		     text_starts_with(spelling->name, "mem-");
	VEC_FOREACH(pmu, &cores.list)
		known |= pmu_has(pmu, "events", spelling->name);
	if (!known)
		return error_new(
			"there is no such %s here; spell events as PMU/TERMS/ or rHEX, which `perf list --details` shows",
			spelling->has_terms ? "PMU or event" : "event");
	if (!cores.list.count)
		return planner_absent(planner, &source_pebs);
	CLEANUP(tolerance_clear) struct tolerance tolerance = planner_tolerate(planner);
	VEC_FOREACH(pmu, &cores.list)
		TRY(tolerance_take(&tolerance, pmu->name,
				   add_on_pmu(planner, spelling, pmu, name_is_pmu)));
	return tolerance_finish(&tolerance);
}

static struct error *add_spelling(struct planner *planner, const struct spelling *spelling)
{
	const struct generic_event *generic = find_generic(spelling->name);
	if (generic) {
		struct event event = start_event(planner, spelling, generic->type, generic->config);
		return add_event(planner, spelling, NULL, &event);
	}
	if (spelling->has_terms && pmu_exists(spelling->name)) {
		struct pmu pmu;
		TRY(pmu_read(spelling->name, &planner->plan->cpus, &pmu));
		if (!id_set_count(&pmu.cpus))
			return error_new("none of the CPUs of PMU %s is online", pmu.name);
		return add_on_pmu(planner, spelling, &pmu, true);
	}
	const struct source *owner = source_of_pmu(spelling->name);
	if (owner)
		return pmu_exists(owner->pmu)
			       ? error_new("a PMU needs its slashes: %s//", owner->pmu)
			       : planner_absent(planner, owner);
	if (pmu_is_core(spelling->name) && !text_equal(spelling->name, "cpu"))
		return error_new("there is no PMU %s here; cpu/.../ covers every kind of core",
				 spelling->name);
	return add_on_cores(planner, spelling);
}

static struct error *add_list(struct planner *planner, const char *list)
{
	AUTO_VEC struct spellings spellings = { 0 };
	TRY(event_spelling_parse(list, &spellings));
	VEC_FOREACH(spelling, &spellings.list)
		TRY(add_spelling(planner, spelling));
	return NULL;
}

struct error *chosen_add_events(struct planner *planner)
{
	for (size_t i = 0; i < planner->request->event_count; i++) {
		const char *list = planner->request->events[i];
		struct error *error = add_list(planner, list);
		if (error)
			return error_wrap(error, "cannot use event '%.200s'", list);
	}
	if (!planner->plan->events.count)
		return error_new("mem-loads-aux only leads a group: add mem-loads");
	return NULL;
}
