/* Gets every task of some running processes, and of their descendants, sampled. */
#pragma once

#include "collector/session/counters.h"

struct attach_request {
	const pid_list *pids;
	size_t descriptor_limit;
	/* Whether a child process that exists already is to be sampled. May be NULL. */
	bool (*wants_child)(void *context, pid_t pid);
	void *context;
	bool are_optional; /* it is no failure if `pids` have gone, or are refused */
};

/* Finds the process of a process or thread id, and says so if there is none to attach to. */
MUST_CHECK struct error *attach_find_process(pid_t id, pid_t *pid);
/* Opens the events per thread, or CPU-wide if it must, and tells the pipeline what is there. */
MUST_CHECK struct error *attach_all(struct rings *rings, struct counters *counters,
				    const struct attach_request *request, struct notes *notes);
/* Appends the threads that attach_all would find now. */
MUST_CHECK struct error *attach_list_threads(const struct attach_request *request, pid_list *tids);
