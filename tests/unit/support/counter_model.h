/*
 * What a hardware event delivers on one CPU: the kernel's adjustment of the period in frequency
 * mode, its throttling, and the batching of PEBS. Start a counter with an attr, and feed it the
 * program's events in order of time.
 */
#pragma once

#include "tests/unit/support/kernel_model.h"

struct model_counter {
	uint64_t events; /* that have happened */
	/* What has been delivered. */
	uint64_t samples, period_sum, throttles;
	uint64_t last_period;	  /* as the latest sample reports it */
	uint64_t longest_wait_ns; /* between a sample's access and its arrival in the ring */

	bool is_ibs, rounds_up, is_batched, is_throttled;
	uint64_t frequency_hz, period, left, most_in_tick;
	uint64_t now_ns, tick_ns, sampled_ns, oldest_ns;
	uint64_t counted_in_tick, interrupts_in_tick, buffered;
};

struct model_counter counter_start(const struct model *model, const struct perf_event_attr *attr,
				   uint64_t now_ns);
/* Counts `events` that are spread evenly from the last call's time to `until_ns`. */
void counter_count(struct model_counter *counter, uint64_t events, uint64_t until_ns);
/* A counter after a thread has caused `events_hz` events a second for so long, at random times. */
struct model_counter counter_run(const struct model *model, const struct perf_event_attr *attr,
				 uint64_t events_hz, uint64_t duration_ns);
