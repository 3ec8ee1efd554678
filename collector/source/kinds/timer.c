/* A timer with the user registers, from which collector/recover works out the access. */
#include <inttypes.h>

#include "base/arch/abi.h"
#include "base/clock.h"
#include "base/number.h"
#include "collector/source/kinds/kinds.h"

enum {
	DEFAULT_HZ = 1000, /* a few seconds rank the objects, and the program hardly slows */
	ACCOUNT_HZ = 199,  /* enough for five shares; a prime, to keep out of step with the tick */
	STACK_BYTES = 256, /* for return addresses and spilled pointers */
	SHORTEST_PERIOD_NS = 10000, /* the kernel silently lengthens anything shorter */
};

/* The kernel would do the same, and then every sample would have to carry its period. */
static struct error *fix_period(struct planner *planner, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	if (attr->freq) {
		attr->freq = 0;
		attr->sample_period = NS_PER_SECOND / attr->sample_freq;
		attr->sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
	}
	if (attr->sample_period >= SHORTEST_PERIOD_NS)
		return NULL;
	uint64_t asked_ns = TAKE_OR(attr->sample_period, SHORTEST_PERIOD_NS);
	return notes_add(
		planner->notes,
		"the timer's period is in nanoseconds: using the shortest, %d, not %" PRIu64,
		SHORTEST_PERIOD_NS, asked_ns);
}

static struct error *add_timer(struct planner *planner, const struct pmu *pmu, struct event *event)
{
	(void)pmu;
	if (planner->facts.cpu.vendor == CPU_NOT_X86)
		return planner_obstacle(planner, "hardware", "only x86-64 instructions are decoded",
					"use --source faults or --watch");
	event->source = &source_timer;
	struct perf_event_attr *attr = &event->attr;
	if (!attr->exclude_kernel && event->role == EVENT_SAMPLES) {
		attr->sample_type |= PERF_SAMPLE_REGS_INTR;
		attr->sample_regs_intr = SAMPLE_GENERAL_REGISTERS_MASK;
	}
	/* Nothing counts the kernel's time for some CPUs' or cgroups' tasks, less our own. */
	if (planner->request->cpu_wide) {
		event->only_counts_kernel = attr->exclude_kernel;
		attr->exclude_kernel = 0;
		attr->exclude_idle = 1;
	}
	planner_ask_context(planner, event, true);
	planner_ask_stack(event, STACK_BYTES);
	/* Half the budget: recovering an access takes longer than reading one. */
	TRY(planner_set_rate(planner, event, MIN(planner_cpu_budget_hz(planner) / 2, DEFAULT_HZ)));
	TRY(fix_period(planner, event));
	return planner_add(planner, event);
}

static struct event cpu_clock(const struct planner *planner)
{
	return planner_event(planner, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, "cpu-clock");
}

static struct error *plan_timer(struct planner *planner)
{
	struct event event = cpu_clock(planner);
	return add_timer(planner, NULL, &event);
}

struct error *timer_add_account(struct planner *planner)
{
	if (planner->facts.cpu.vendor == CPU_NOT_X86)
		return NULL;
	struct event event = cpu_clock(planner);
	event.role = EVENT_ACCOUNT;
	event.attr.sample_period = NS_PER_SECOND / ACCOUNT_HZ;
	return add_timer(planner, NULL, &event);
}

static bool recognise_timer(struct event *event, const struct cpu_identity *cpu)
{
	(void)cpu;
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
		event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

static void decode_timer(const struct event *event, const struct sample *sample,
			 struct decoded_sample *decoded)
{
	(void)event;
	decoded->needs_recovery = sample->user_regs != NULL;
	if (decoded->mode == MODE_KERNEL)
		decoded->part = PART_KERNEL;
}

const struct source source_timer = {
	.name = "timer",
	.title = "the timer",
	.pmu = "software",
	.traits = { .measures_time = true, .sees_writes = true, .needs_recovery = true },
	.rank = 1,
	.probe_period = NS_PER_MS / 4,
	.plan = plan_timer,
	.add = add_timer,
	.recognise = recognise_timer,
	.decode = decode_timer,
	.recover = decoder_recover,
};
