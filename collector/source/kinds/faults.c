/* Page faults: as a source, and as first touches beside another. */
#include "collector/source/kinds/kinds.h"

/* Minor faults are reported once the page exists, so they have its physical address. */
static struct event minor_faults(const struct planner *planner)
{
	return planner_event(planner, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN,
			     "minor-faults");
}

static struct error *add_faults(struct planner *planner, const struct pmu *pmu, struct event *event)
{
	(void)pmu;
	event->source = &source_faults;
	event->attr.sample_type |=
		PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE;
	planner_ask_context(planner, event, false);
	TRY(planner_set_rate(planner, event, 0));
	return planner_add(planner, event);
}

static struct error *plan_faults(struct planner *planner)
{
	struct event event = minor_faults(planner);
	return add_faults(planner, NULL, &event);
}

struct error *faults_add_first_touch(struct planner *planner)
{
	struct event event = minor_faults(planner);
	event.role = EVENT_FIRST_TOUCH;
	event.attr.sample_period = 1;
	/* The top word of the stack names the caller when memset or memcpy touches the page. */
	planner_ask_stack(&event, sizeof(uint64_t));
	return add_faults(planner, NULL, &event);
}

struct error *faults_add_starts(struct planner *planner)
{
	bool is_useful = false;
	VEC_FOREACH(event, &planner->plan->events)
		is_useful |= event_traits(event).counts_faults && !event->attr.freq &&
			     event->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MIN &&
			     event->attr.sample_period == 1 &&
			     event->attr.sample_type & PERF_SAMPLE_DATA_PAGE_SIZE;
	if (!is_useful)
		return NULL;
	struct event event = planner_event(planner, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS,
					   "page-faults");
	event.role = EVENT_FAULT_START;
	event.attr.sample_period = 1;
	event.attr.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE;
	return planner_add(planner, &event);
}

static bool recognise_faults(struct event *event, const struct cpu_identity *cpu)
{
	(void)cpu;
	uint64_t config = event->attr.config;
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (config == PERF_COUNT_SW_PAGE_FAULTS || config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

/* A fault stops the very instruction that caused it. */
static void decode_fault(const struct event *event, const struct sample *sample,
			 struct decoded_sample *decoded)
{
	decoded->is_fault = decoded->ip_is_access = true;
	if (event->role == EVENT_FIRST_TOUCH) {
		struct cursor stack = cursor_over(sample->user_stack, sample->user_stack_size);
		decoded->leaf_caller = cursor_u64(&stack);
	}
}

const struct source source_faults = {
	.name = "faults",
	.title = "page faults",
	.pmu = "software",
	.traits = { .counts_faults = true, .counts_exactly = true },
	.rank = 2,
	.probe_period = 1,
	.plan = plan_faults,
	.add = add_faults,
	.recognise = recognise_faults,
	.decode = decode_fault,
};
