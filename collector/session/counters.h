/* The plan's events, opened: one descriptor for each event, CPU and attached thread. */
#pragma once

#include "collector/session/cgroups.h"
#include "collector/session/rings.h"

struct counter {
	int fd, cpu;
	uint32_t event; /* its index in the plan, and in the pipeline */
};

struct counters {
	const struct rings *rings;
	size_t registered;	    /* the plan's events that the pipeline has been told of */
	size_t most;		    /* descriptors that may be spent here */
	const pid_list *tids;	    /* the only threads to sample; NULL for any */
	const struct id_set *cpus;  /* the only ones for CPU-wide samples, unless it is empty */
	const cgroup_list *cgroups; /* to confine CPU-wide events to; may be NULL */
	bool cpu_wide;
	VEC(struct counter) list;
};

enum counters_start {
	START_NOW,
	START_AT_EXEC,
};

enum {
	ALL_TASKS = -1
};

/* Raises the soft limit on descriptors to the hard one, and returns it. */
size_t counters_raise_limit(void);
/* How many descriptors the recorder needs in all to attach to this many threads. */
size_t counters_needed(const struct plan *plan, size_t threads);

/*
 * Opens the plan's events from `first` on, for a thread and what it will create, or CPU-wide. A
 * thread's side band comes last, so any record of it proves that its task has all the events.
 * Fails with ESRCH if the thread has gone, and with EMFILE when descriptors run out.
 */
MUST_CHECK struct error *counters_open(struct counters *counters, pid_t tid, size_t first,
				       enum counters_start start);
void counters_disable(const struct counters *counters);

struct counter_totals {
	bool knows_losses;
	uint64_t lost_samples, lost_others;
	uint64_t cpu_ns; /* by the timer; else 0 */
};

/* Also tells the pipeline for how long each event ran. */
MUST_CHECK struct error *counters_read(const struct counters *counters,
				       struct counter_totals *totals);
void counters_close(struct counters *counters);
