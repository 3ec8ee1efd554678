/*
 * Keeps the tasks and their address spaces up to date from the side band: perf's name for the
 * records of mappings, names, births and deaths. They must be applied in time order.
 */
#pragma once

#include "collector/heap/heap.h"
#include "collector/process/tasks.h"

/* How the open events relate to the tasks that are wanted. */
enum coverage {
	COVERAGE_ONCE,
	COVERAGE_OVERLAPPING, /* a task may have both inherited events and its own */
	COVERAGE_CPU_WIDE,    /* records of other processes come too, and are dropped */
};

struct side_band {
	struct tasks *tasks;
	struct heap *heap; /* is told of forks, execs and exits; may be NULL */
	enum coverage coverage;
	bool before_exec; /* the launched child still runs our code */
	/* Up to this time, a FORK record may be of a task that has been adopted already. */
	uint64_t adopted_ns;
};

void side_band_init(struct side_band *band, struct tasks *tasks, struct heap *heap);
/* Ignores records of other types. */
MUST_CHECK struct error *side_band_apply(struct side_band *band, const struct perf_record *record);
/* The task that a record is about, adopted if need be. NULL if it is none of ours. */
MUST_CHECK struct error *side_band_task(struct side_band *band, const struct perf_record *record,
					struct task **task);

/* adopt.c: the processes that were there before the first record. Set the coverage first. */

/* A process that is held before its exec. */
MUST_CHECK struct error *adopt_held_process(struct side_band *band, pid_t pid);
/* A running process whose events are enabled, as the inspector shows it. */
MUST_CHECK struct error *adopt_running_process(struct side_band *band, pid_t pid);
