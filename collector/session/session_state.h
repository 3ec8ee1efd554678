/* What session_start.c sets up, and session.c then runs and takes down. */
#pragma once

#include "collector/pages/node_watch.h"
#include "collector/process/proc/page_probe.h"
#include "collector/process/proc/size_probe.h"
#include "collector/session/counters.h"
#include "collector/session/launch.h"
#include "collector/session/session.h"
#include "collector/session/waiter.h"
#include "schema/output.h"

struct session {
	struct session_options options;
	struct topology *topology;
	struct node_watch node_watch;
	struct page_probe page_probe;
	struct size_probe size_probe;
	struct plan plan;
	struct heap *heap;
	struct launch launch;
	struct waiter waiter;
	struct output *output; /* either this or the window */
	struct window *window;
	struct pipeline *pipeline;
	struct rings rings;
	struct counters counters;
	struct watch_target watched;
	pid_list pids; /* the processes that were attached to at the start */
	cgroup_list cgroups;
	struct {
		pid_list unknown; /* the user's processes that were not sampled at the last look */
		uint64_t next_ns;
	} newcomers;
	size_t descriptor_limit;
	uint64_t started_ns, deadline_ns, checkpoint_ns, active_ns, processed_ns;
	/* At the window's last turn: the CPU time of our process, and of the recording thread. */
	uint64_t turn_cpu_ns, turn_recording_ns;
	bool heap_busy, had_tracker, program_ended;
};

/* Takes in what the rings and the heap tracker have, without processing it. */
MUST_CHECK struct error *session_gather(struct session *session);
/* Adds the breakpoints for `watched` to the plan. */
MUST_CHECK struct error *session_plan_watch(struct session *session);

/* session_target.c: every target but a launched program. */

/* Before the plan is made: finds the target, and tells the plan's request where it runs. */
MUST_CHECK struct error *session_find_target(struct session *session);
/* Opens its events, and tells the pipeline what is there. */
MUST_CHECK struct error *session_attach(struct session *session);
/* After each flush: takes in what has joined the target since. */
MUST_CHECK struct error *session_follow_target(struct session *session, bool *is_gone);
