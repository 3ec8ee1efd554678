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
	COVERAGE_ALL,	      /* any process that has a record is wanted, but for our own */
};

struct side_band {
	struct tasks *tasks;
	struct heap *heap; /* is told of forks, execs and exits; may be NULL */
	enum coverage coverage;
	pid_t own_pid;	/* the recorder; 0 in an import */
	pid_t held_pid; /* the launched child, while it still runs our code; else 0 */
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
/* A process that was running at `time_ns`, as the inspector shows it now, unless it is known. */
MUST_CHECK struct error *adopt_running_process(struct side_band *band, pid_t pid, uint64_t time_ns);
