/*
 * Samples the known pattern with one planned event, on a pinned thread of our own. An event that
 * opens may still count nothing, or deliver samples whose fields are all 0.
 */
#pragma once

#include "collector/source/plan.h"

struct probe_options {
	/*
	 * Gather enough to judge latencies and levels, which takes a short fixed period. Otherwise
	 * it samples in the event's own mode, until an address of the pattern arrives.
	 */
	bool thorough;
	/* If set, may complete each decoded sample, on the probe's thread. */
	struct error *(*recover)(void *context, const struct event *event,
				 const struct sample *sample, struct decoded_sample *decoded);
	void *context;
};

struct probe_result {
	int cpu;		  /* -1 if we may run on none of the event's CPUs */
	struct obstacle obstacle; /* if its kind is set, the event or its ring was refused */
	uint64_t count;		  /* what the counter read */
	uint64_t samples;

	/* How many of the samples had each. */
	uint64_t exact_ips, registers, addresses, physical_addresses, latencies, levels;
	uint64_t kernel_filled; /* an address in ADDR, rather than only in RAW */

	/* Addresses in user mode, the probe's own stack aside. */
	uint64_t expected_addresses, stray_addresses;
	/* Loads of flushed lines: all, those with a level, and those whose level is beyond L2. */
	uint64_t cold_loads, cold_levels, cold_misses;
	uint64_t cold_median_cycles; /* 0 if none had a latency */
};

/* `event` is one of the plan's. A refusal is a result, not an error. */
MUST_CHECK struct error *probe_event(const struct plan *plan, const struct event *event,
				     struct probe_options options, struct probe_result *result);
