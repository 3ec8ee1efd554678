/* Holds a probe's samples against what the known pattern did. */
#include "collector/doctor/doctor.h"
#include "collector/source/planner.h"

enum {
	FEWEST_SAMPLES = 5,
	/* A flushed line comes from memory, which no machine reaches faster or slower than this. */
	FASTEST_MEMORY_CYCLES = 50,
	SLOWEST_MEMORY_CYCLES = 20000,
};

static enum probe_judgement right_if(bool right)
{
	return right ? JUDGEMENT_RIGHT : JUDGEMENT_WRONG;
}

/* A few strays are the C library's, around the calls that start and stop the event. */
static enum probe_judgement judge_addresses(const struct probe_result *probe)
{
	uint64_t judged = probe->expected_addresses + probe->stray_addresses;
	if (probe->samples && !probe->addresses)
		return JUDGEMENT_MISSING;
	return judged < FEWEST_SAMPLES ? JUDGEMENT_NONE
				       : right_if(probe->stray_addresses * 10 <= judged);
}

static void judge_cold_loads(struct event_finding *finding)
{
	const struct probe_result *probe = &finding->probe;
	if (probe->cold_loads < FEWEST_SAMPLES)
		return;
	uint64_t cycles = probe->cold_median_cycles;
	finding->latencies = cycles ? right_if(cycles >= FASTEST_MEMORY_CYCLES &&
					       cycles <= SLOWEST_MEMORY_CYCLES)
				    : JUDGEMENT_MISSING;
	/* Not all: a prefetcher guesses some lines. */
	finding->levels = probe->cold_levels ? right_if(probe->cold_misses * 2 > probe->cold_levels)
					     : JUDGEMENT_MISSING;
}

static bool is_faulty(enum probe_judgement judgement)
{
	return judgement == JUDGEMENT_MISSING || judgement == JUDGEMENT_WRONG;
}

void doctor_judge(const struct cpu_identity *cpu, struct event_finding *finding)
{
	const struct probe_result *probe = &finding->probe;
	const struct source *source = finding->event.source;
	finding->health = HEALTH_UNAVAILABLE;
	if (probe->obstacle.kind) {
		finding->obstacle = probe->obstacle;
		return;
	}
	if (probe->cpu < 0) {
		finding->health = HEALTH_LIMITED;
		obstacle_set(&finding->obstacle, "affinity",
			     "it opens, but this process may run on none of its CPUs to test it",
			     "run outside this cpuset");
		return;
	}
	if (event_is_recognised(&finding->event))
		finding->addresses = judge_addresses(probe);
	if (source->hardware)
		judge_cold_loads(finding);
	if (!probe->samples || (source->hardware && !probe->addresses)) {
		verify_find_obstacle(cpu, probe->samples, &finding->obstacle);
		if (!source->hardware)
			*finding->obstacle.fix = 0; /* the timer is no way out of this one */
		return;
	}
	bool faulty = is_faulty(finding->addresses) || is_faulty(finding->latencies) ||
		      is_faulty(finding->levels);
	finding->health = faulty ? HEALTH_LIMITED : HEALTH_WORKS;
	if (faulty)
		obstacle_set(&finding->obstacle, "unexplained",
			     "samples of a known access pattern are not what it should give",
			     "please send `loadstone doctor --format json` with a bug report");
}
