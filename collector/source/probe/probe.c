#include "collector/source/probe/probe.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "base/cursor.h"
#include "base/number.h"
#include "collector/perf/ring.h"
#include "collector/source/planner.h"
#include "collector/source/probe/pattern.h"

enum {
	RING_PAGES = 32,
	MOST_STACK_BYTES = 256,
	QUICK_ROUNDS = 16,
	THOROUGH_ROUNDS = 48,
	ENOUGH_WITHOUT_ADDRESS = 200,
	ENOUGH_TO_JUDGE = 30,
	STACK_REACH_BYTES = 64 << 10,
};

struct probe {
	const struct plan *plan;
	struct event event;
	struct probe_options options;
	struct probe_result *result;
	struct error *error;

	struct pattern pattern;
	struct ring ring;
	pid_t tid;
	uintptr_t stack;
	VEC(uint64_t) cold_cycles;
};

static bool pin_to(int cpu)
{
	cpu_set_t mask[ID_SET_LIMIT / CPU_SETSIZE] = { 0 };
	CPU_SET_S((size_t)cpu, sizeof(mask), mask);
	return sched_setaffinity(0, sizeof(mask), mask) == 0;
}

/* Stays on the present CPU if it can, since others may be reserved for something else. */
static int pin_within(const struct id_set *cpus)
{
	int present = sched_getcpu();
	if (id_set_has(cpus, present) && pin_to(present))
		return present;
	ID_SET_FOREACH(cpu, cpus)
		if (pin_to(cpu))
			return cpu;
	return -1;
}

static bool is_near_core(enum memory_level level)
{
	return level == LEVEL_L0 || level == LEVEL_L1 || level == LEVEL_L2;
}

static struct error *judge_access(struct probe *probe, const struct decoded_sample *decoded)
{
	struct probe_result *result = probe->result;
	if (decoded->addr - probe->stack + STACK_REACH_BYTES < 2 * (uint64_t)STACK_REACH_BYTES)
		return NULL;
	enum pattern_part part = pattern_part_at(&probe->pattern, decoded->addr);
	result->expected_addresses += part != PATTERN_ELSEWHERE;
	result->stray_addresses += part == PATTERN_ELSEWHERE;
	if (part != PATTERN_COLD || decoded->op != OP_LOAD)
		return NULL;
	result->cold_loads++;
	result->cold_levels += decoded->level != LEVEL_UNKNOWN;
	result->cold_misses += decoded->level && !is_near_core(decoded->level);
	if (decoded->weight)
		TRY_ALLOC(vec_push(&probe->cold_cycles, decoded->weight));
	return NULL;
}

static struct error *count_sample(struct probe *probe, const struct perf_record *record)
{
	struct probe_result *result = probe->result;
	struct decoded_sample decoded;
	event_decode(&probe->event, record, &decoded);
	if (probe->options.recover)
		TRY(probe->options.recover(probe->options.context, &probe->event, &record->sample,
					   &decoded));
	result->samples++;
	result->exact_ips += (record->misc & PERF_RECORD_MISC_EXACT_IP) != 0;
	result->registers += record->sample.user_regs != NULL;
	result->addresses += decoded.addr != 0;
	result->kernel_filled += record->sample.addr != 0;
	result->physical_addresses += decoded.phys_addr != 0;
	result->latencies += decoded.weight != 0;
	result->levels += decoded.level != LEVEL_UNKNOWN;
	bool user_mode = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
	return user_mode && decoded.addr ? judge_access(probe, &decoded) : NULL;
}

static struct error *count_records(void *context, const void *records, size_t size)
{
	struct probe *probe = context;
	for (struct cursor rest = cursor_over(records, size), one; perf_record_next(&rest, &one);) {
		struct perf_record record;
		/* A CPU-wide event also sees whoever preempts us. */
		if (perf_record_parse(&probe->event.attr, one.at, cursor_left(&one), &record) &&
		    record.type == PERF_RECORD_SAMPLE && record.tid == probe->tid)
			TRY(count_sample(probe, &record));
	}
	return NULL;
}

static bool has_enough(const struct probe *probe)
{
	const struct probe_result *result = probe->result;
	if (result->samples >= ENOUGH_WITHOUT_ADDRESS && !result->addresses)
		return true;
	if (!probe->options.thorough)
		return result->expected_addresses;
	/* Each is judged by something else: its loads, its addresses, or that it samples at all. */
	uint64_t judged = result->expected_addresses + result->stray_addresses;
	if (probe->event.source->hardware && probe->event.op != OP_STORE)
		judged = result->cold_loads;
	else if (probe->event.source == &source_other)
		judged = result->samples;
	return judged >= ENOUGH_TO_JUDGE;
}

static int compare_cycles(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static struct error *sample_pattern(struct probe *probe, int group_fd, int fd)
{
	int rounds = probe->options.thorough ? THOROUGH_ROUNDS : QUICK_ROUNDS;
	for (int round = 0; round < rounds && !has_enough(probe); round++) {
		ioctl(group_fd, PERF_EVENT_IOC_ENABLE, 0);
		pattern_run(&probe->pattern);
		ioctl(group_fd, PERF_EVENT_IOC_DISABLE, 0);
		TRY(ring_drain(&probe->ring, count_records, probe));
	}
	struct event_reading reading;
	if (read(fd, &reading, sizeof(reading)) > 0)
		probe->result->count = reading.count;
	vec_sort(&probe->cold_cycles, compare_cycles);
	if (probe->cold_cycles.count)
		probe->result->cold_median_cycles =
			probe->cold_cycles.items[probe->cold_cycles.count / 2];
	return NULL;
}

static int open_event(struct probe *probe, struct perf_event_attr attr, int group_fd)
{
	pid_t pid = probe->plan->cpu_wide_only ? -1 : 0;
	/* The leader switches its group. A member enabled later may wait for a task switch. */
	attr.disabled = group_fd < 0;
	int fd = kernel_open_event(&attr, pid, probe->result->cpu, group_fd);
	if (fd < 0)
		kernel_find_obstacle(&attr, pid, -fd, &probe->result->obstacle);
	return fd;
}

static bool map_ring(struct probe *probe, int fd)
{
	int code = 0;
	for (size_t pages = RING_PAGES; pages; pages /= 2) {
		struct error *error = ring_map(&probe->ring, fd, pages);
		if (!error)
			return true;
		code = error->code;
		error_free(error);
	}
	kernel_find_ring_obstacle(code, &probe->result->obstacle);
	return false;
}

static struct error *probe_pinned(struct probe *probe)
{
	AUTO_CLOSE int leader_fd = -1;
	if (probe->event.leader >= 0) {
		leader_fd =
			open_event(probe, probe->plan->events.items[probe->event.leader].attr, -1);
		if (leader_fd < 0)
			return NULL;
	}
	AUTO_CLOSE int fd = open_event(probe, probe->event.attr, leader_fd);
	if (fd < 0 || !map_ring(probe, fd))
		return NULL;
	struct error *error = sample_pattern(probe, leader_fd >= 0 ? leader_fd : fd, fd);
	ring_unmap(&probe->ring);
	return error;
}

static void *probe_thread(void *context)
{
	struct probe *probe = context;
	probe->tid = gettid();
	probe->stack = (uintptr_t)__builtin_frame_address(0);
	probe->result->cpu = pin_within(&probe->event.cpus);
	if (probe->result->cpu >= 0)
		probe->error = probe_pinned(probe);
	return NULL;
}

struct error *probe_event(const struct plan *plan, const struct event *event,
			  struct probe_options options, struct probe_result *result)
{
	*result = (struct probe_result){ .cpu = -1 };
	struct probe probe = {
		.plan = plan, .event = *event, .options = options, .result = result
	};
	struct perf_event_attr *attr = &probe.event.attr;
	/* Whole stacks would overflow the probe's small ring. */
	if (event->unwinds)
		attr->sample_stack_user = MIN(attr->sample_stack_user, MOST_STACK_BYTES);
	if (options.thorough || !attr->freq) {
		attr->freq = 0;
		attr->sample_period = event->source->probe_period ?: attr->sample_period;
		attr->sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
	}
	TRY(pattern_create(&probe.pattern));
	pthread_t thread;
	int code = pthread_create(&thread, NULL, probe_thread, &probe);
	if (code)
		probe.error = error_errno(code, "cannot start a thread for a probe");
	else
		pthread_join(thread, NULL);
	pattern_clear(&probe.pattern);
	vec_free(&probe.cold_cycles);
	return probe.error;
}
