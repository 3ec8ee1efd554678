#include "collector/source/planner.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "base/arch/abi.h"
#include "base/number.h"

struct planner planner_start(const struct plan_request *request, struct notes *notes,
			     struct plan *plan)
{
	struct planner planner = { .request = request, .plan = plan, .notes = notes };
	kernel_read_facts(&planner.facts);
	*plan = (struct plan){ .cpus = planner.facts.online, .cpu_wide_only = request->cpu_wide };
	return planner;
}

struct event planner_event(const struct planner *planner, uint32_t type, uint64_t config,
			   const char *name_format, ...)
{
	struct event event = {
		.attr = {
			.size = sizeof(event.attr),
			.type = type,
			.config = config,
			.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
			.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
				       PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_LOST,
			.sample_id_all = 1,
			.exclude_kernel = !planner->request->kernel,
			.exclude_hv = 1,
			.use_clockid = 1,
			.clockid = CLOCK_MONOTONIC,
		},
		.source = &source_other,
		.cpus = planner->plan->cpus,
		.leader = -1,
	};
	va_list args;
	va_start(args, name_format);
	vsnprintf(event.name, sizeof(event.name), name_format, args);
	va_end(args);
	return event;
}

static struct error *limit_frequency(struct planner *planner, uint64_t *wanted_hz)
{
	uint64_t most_hz = planner->facts.max_sample_rate_hz;
	if (!most_hz || *wanted_hz <= most_hz)
		return NULL;
	uint64_t asked_hz = TAKE_OR(*wanted_hz, most_hz);
	return notes_add(planner->notes,
			 "sampling at %" PRIu64 " Hz, not %" PRIu64
			 ", since that is kernel.perf_event_max_sample_rate; sysctl can raise it",
			 most_hz, asked_hz);
}

void planner_set_default_hz(const struct planner *planner, struct event *event, uint64_t hz)
{
	event->attr.freq = 1;
	event->attr.sample_freq = MIN(hz, planner->facts.max_sample_rate_hz ?: UINT64_MAX);
	event->attr.sample_type |= PERF_SAMPLE_PERIOD;
	event->has_common_period = false;
}

struct error *planner_set_rate(struct planner *planner, struct event *event, uint64_t default_hz)
{
	const struct plan_request *request = planner->request;
	struct perf_event_attr *attr = &event->attr;
	if (!attr->sample_period) {
		if (default_hz && !request->period && !request->frequency_hz) {
			planner_set_default_hz(planner, event, default_hz);
			return NULL;
		}
		event->has_common_period = request->period;
		attr->freq = request->frequency_hz && !request->period;
		attr->sample_period = request->period ?: request->frequency_hz ?: 1;
	}
	if (attr->sample_period > INT64_MAX)
		return error_new("a period must be below 2^63");
	if (!attr->freq)
		return NULL;
	/* Only now: with this field, a software event would ignore a fixed period. */
	attr->sample_type |= PERF_SAMPLE_PERIOD;
	uint64_t frequency_hz = attr->sample_freq;
	TRY(limit_frequency(planner, &frequency_hz));
	attr->sample_freq = frequency_hz;
	return NULL;
}

struct id_set planner_target_cpus(const struct planner *planner)
{
	struct id_set cpus = { 0 };
	ID_SET_FOREACH(cpu, &planner->request->target_cpus)
		if (id_set_has(&planner->plan->cpus, cpu))
			id_set_add(&cpus, cpu);
	return id_set_count(&cpus) ? cpus : planner->plan->cpus;
}

uint64_t planner_cpu_budget_hz(const struct planner *planner)
{
	/* CPU-wide events also deliver the samples of other programs, from every CPU. */
	bool has_bystanders = planner->plan->cpu_wide_only && !planner->request->cpu_wide;
	struct id_set cpus = has_bystanders ? planner->plan->cpus : planner_target_cpus(planner);
	uint64_t stack_bytes = planner->request->stack_bytes;
	uint64_t budget_hz = MIN(COLLECTOR_BUDGET_HZ, COLLECTOR_BUDGET_BYTES / MAX(stack_bytes, 1));
	budget_hz = MAX(budget_hz / (uint64_t)MAX(id_set_count(&cpus), 1), LOWEST_BUDGET_HZ);
	return planner->request->is_frugal ? MIN(budget_hz, LOWEST_DEFAULT_HZ) : budget_hz;
}

uint64_t planner_hardware_hz(const struct planner *planner, uint64_t spent_hz)
{
	uint64_t budget_hz = planner_cpu_budget_hz(planner);
	/* Half the budget, since there can be two events. */
	if (planner->request->stack_bytes)
		return MIN(budget_hz / 2, LOWEST_DEFAULT_HZ);
	uint64_t left_hz = budget_hz - MIN(spent_hz, budget_hz);
	return MAX(MIN(left_hz, HIGHEST_DEFAULT_HZ), LOWEST_DEFAULT_HZ);
}

void planner_ask_stack(struct event *event, uint32_t bytes)
{
	event->attr.sample_type |= PERF_SAMPLE_STACK_USER;
	event->attr.sample_stack_user = MAX(event->attr.sample_stack_user, bytes);
}

void planner_ask_context(const struct planner *planner, struct event *event, bool all_registers)
{
	struct perf_event_attr *attr = &event->attr;
	/* Beside the source, such large samples would only crowd its own out of the rings. */
	event->unwinds = planner->request->stack_bytes && event->role == EVENT_SAMPLES;
	if (event->unwinds)
		planner_ask_stack(event, planner->request->stack_bytes);
	/* In the kernel, they tell whose page fault it is working on. */
	all_registers |= planner->request->kernel && event->role == EVENT_SAMPLES;
	attr->sample_regs_user = all_registers || event->unwinds ? SAMPLE_GENERAL_REGISTERS_MASK
								 : SAMPLE_STACK_POINTER_MASK;
	if (attr->sample_regs_user)
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
	if (planner->request->call_chains) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->exclude_callchain_kernel = !planner->request->kernel;
	}
}

struct error *planner_fail(struct planner *planner, const struct obstacle *obstacle)
{
	planner->plan->obstacle = *obstacle;
	return obstacle_error(obstacle);
}

struct error *planner_obstacle(struct planner *planner, const char *kind, const char *cause,
			       const char *fix)
{
	struct obstacle obstacle = { 0 };
	obstacle_set(&obstacle, kind, cause, fix);
	return planner_fail(planner, &obstacle);
}
