/*
 * Adds up the user and kernel time of the recorded processes, as `time` would report them. The
 * kernel forgets a process once it is reaped, so the living ones are read again and again.
 */
#pragma once

#include "collector/process/survey/survey.h"

struct cpu_meter {
	struct map processes;	/* those that have been read and are still there */
	struct cpu_time own;	/* what they and the gone ones were seen to use */
	struct cpu_time reaped; /* what their children turned out to have used */
	struct cpu_time twice; /* the part of `reaped` that is in `own`, or from before the start */
	uint64_t stolen_before_ns, stolen_ns; /* from the whole machine; the second once stopped */
	uint64_t repeated_faults;
	struct memory_trend trend;
	uint64_t next_ns;
	bool has_threads; /* `processes` holds chosen threads, and no others join them */
	bool works;	  /* some process could be read */
};

void cpu_meter_init(struct cpu_meter *meter);
void cpu_meter_clear(struct cpu_meter *meter);
/* For a process that is older than the recording: its time so far does not count. */
MUST_CHECK struct error *cpu_meter_adopt(struct cpu_meter *meter, const struct tasks *tasks,
					 pid_t pid);
/* Before any other call: measures only these threads, from now on. */
MUST_CHECK struct error *cpu_meter_choose_threads(struct cpu_meter *meter,
						  const struct tasks *tasks, const pid_list *tids);
MUST_CHECK struct error *cpu_meter_read(struct cpu_meter *meter, const struct tasks *tasks);
/* Reads the processes if it is time to. */
MUST_CHECK struct error *cpu_meter_poll(struct cpu_meter *meter, const struct tasks *tasks);
/* Reads them for the last time. */
MUST_CHECK struct error *cpu_meter_stop(struct cpu_meter *meter, const struct tasks *tasks);
struct cpu_time cpu_meter_total(const struct cpu_meter *meter);
