#include "tests/unit/support/plans.h"

#include <time.h>

struct plan plan;
static struct notes notes;

int plans_clear(void **state __attribute__((unused)))
{
	plan_clear(&plan);
	notes_clear(&notes);
	return 0;
}

static void check_opens(const struct event *event, int cpu)
{
	pid_t pid = plan.cpu_wide_only ? -1 : 0;
	AUTO_CLOSE int leader =
		event->leader < 0
			? -1
			: kernel_open_event(&plan.events.items[event->leader].attr, pid, cpu, -1);
	AUTO_CLOSE int fd = kernel_open_event(&event->attr, pid, cpu, leader);
	require(fd >= 0);
}

struct error *plans_build(struct plan_request request)
{
	const uint64_t always =
		PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	plans_clear(NULL);
	TRY(plan_build(&request, &notes, &plan));
	int side_bands = 0;
	VEC_FOREACH(event, &plan.events) {
		assert_int_equal(event->attr.sample_type & always, always);
		assert_true(event->attr.use_clockid && event->attr.clockid == CLOCK_MONOTONIC);
		assert_true(event->leader < event - plan.events.items);
		side_bands += event->role == EVENT_SIDE_BAND;
		ID_SET_FOREACH(cpu, &event->cpus)
			check_opens(event, cpu);
	}
	assert_int_equal(side_bands, 1);
	return NULL;
}

const struct event *planned(uint32_t type, uint64_t config)
{
	const struct event *found = NULL;
	VEC_FOREACH(event, &plan.events) {
		if (event->attr.type == type && event->attr.config == config) {
			assert_null(found);
			found = event;
		}
	}
	require(found);
	return found;
}

bool noted(const char *text)
{
	VEC_FOREACH(line, &notes.lines)
		if (strstr(*line, text))
			return true;
	return false;
}
