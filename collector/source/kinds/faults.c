/* Page faults: as a source, and as first touches beside another. */
#include "collector/source/planner.h"

/* Minor faults are reported once the page exists, so they have its physical address. */
static struct event minor_faults(const struct planner *planner)
{
	return planner_event(planner, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN,
			     "minor-faults");
}

static struct error *add_faults(struct planner *planner, const struct pmu *pmu, struct event *event)
{
	(void)pmu;
	event->source = SOURCE_FAULTS;
	event->attr.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR;
	planner_ask_context(planner, event, false);
	TRY(planner_set_rate(planner, event, 1));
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
	event.attr.sample_type |= PERF_SAMPLE_STACK_USER | PERF_SAMPLE_DATA_PAGE_SIZE;
	event.attr.sample_stack_user = sizeof(uint64_t);
	return add_faults(planner, NULL, &event);
}

const struct source source_faults = {
	.kind = SOURCE_FAULTS,
	.title = "page faults",
	.probe_period = 1,
	.plan = plan_faults,
	.add = add_faults,
};
