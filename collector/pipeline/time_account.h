/*
 * Splits a recording's CPU time into parts. A timer's samples split the user time, the kernel's own
 * books give its time, and what neither explains is unknown. See time_parts in recording.sql.
 */
#pragma once

#include "collector/pipeline/cpu_meter.h"
#include "collector/pipeline/known_events.h"

struct time_account {
	struct sampled_time {
		uint64_t samples, cpu_ns;
	} parts[PART_COUNT];
	/* Of PART_KERNEL, what the books have too. The rest was sampled on the way back to user
	 * mode. */
	uint64_t kernel_mode_ns;
	const struct known_event *timer; /* the first to have a sample; another would count twice */
	struct cpu_meter meter;
	uint64_t counted_ns; /* all the tasks' CPU time by the timer's count; 0 until known */
	bool is_host_wide;   /* the books are of no use, and the timer samples the kernel too */
	bool is_partial;     /* only stretches of the run are sampled, which the totals overstate */
};

void time_account_init(struct time_account *account, bool is_partial, bool is_host_wide);
/* Ignores the samples of events that do not measure time. */
void time_account_add(struct time_account *account, const struct known_event *event,
		      const struct decoded_sample *sample);
/* Of the whole run so far; 0 if nothing measures it. */
uint64_t time_account_cpu_ns(const struct time_account *account);
MUST_CHECK struct error *time_account_store(const struct time_account *account,
					    struct writer *writer);
