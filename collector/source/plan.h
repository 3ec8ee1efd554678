/*
 * Decides which events to open. Every attr in a plan has been accepted by the kernel in a trial
 * open, with whatever it refused dropped and noted, so the session only has to repeat it.
 */
#pragma once

#include <stdint.h>

#include "base/notes.h"
#include "collector/source/kernel.h"
#include "collector/source/source.h"

struct plan_request {
	const char *source;	   /* --source; NULL is auto */
	const char *const *events; /* each -e */
	size_t event_count;
	uint64_t frequency_hz, period; /* 0: the source's default */
	uint64_t ldlat_cycles;	       /* 0: the default */
	struct id_set target_cpus;     /* where the program may run; empty if anywhere */
	bool cpu_wide;		       /* the target is whatever runs on those CPUs */
	bool kernel;		       /* sample kernel mode too */
	bool call_chains;
	uint32_t stack_bytes; /* with call_chains: to copy and unwind; 0 to follow frame pointers */
	bool is_frugal; /* the samples are analysed as they come, so default rates are the lowest */
	bool first_touch;
	bool is_balanced; /* automatic NUMA balancing makes pages fault again */
	bool watch;	  /* --watch was given; plan_add_watch supplies the address later */
	bool diagnostic;  /* for doctor, which probes by itself and one PMU at a time */
};

struct plan {
	/*
	 * A leader has one member, and stands before it; exactly one event is EVENT_SIDE_BAND. All
	 * have sample_id_all, IDENTIFIER, TID, TIME, CPU and a read_format of both times, with or
	 * without PERF_FORMAT_LOST. All use CLOCK_MONOTONIC, which also keeps PEBS from holding
	 * samples back in its buffer. The session sets disabled, inherit, enable_on_exec and the
	 * wakeup.
	 */
	VEC(struct event) events;
	const struct source *source;
	char *reason;	    /* why auto came to this source; NULL if it was asked for */
	struct id_set cpus; /* online */
	bool cpu_wide_only; /* that was asked for, or the kernel refuses these events per task */
	struct obstacle obstacle; /* after a failure, what was in the way, if its kind is set */
	struct event breakpoint;  /* what plan_add_watch copies */
};

/* An explicit source never falls back: the error says why it cannot be had, and the fix. */
MUST_CHECK struct error *plan_build(const struct plan_request *request, struct notes *notes,
				    struct plan *plan);
/* Completes a watch plan with as many breakpoints as the bytes need. */
MUST_CHECK struct error *plan_add_watch(struct plan *plan, uint64_t address, uint64_t size,
					bool reads_too, struct notes *notes);
void plan_clear(struct plan *plan);
