/* The launched program: forked early and held, so that its events are there when it execs. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

/* Starts zeroed. */
struct launch {
	pid_t pid; /* 0 if there is no child, or it has been reaped */
	int channel;
	const char *name;
	bool held;
	int fatal_signal;   /* that ended the child, once it is reaped */
	int failure_status; /* 126 or 127, if the exec failed */
};

/*
 * Before anything that the program should not inherit: threads, signal masks, limits. `streams` are
 * its stdin, stdout and stderr; NULL for ours.
 */
MUST_CHECK struct error *launch_fork(struct launch *launch, char *const *command,
				     char *const *environment, const int *streams);
MUST_CHECK struct error *launch_release(struct launch *launch);
/* Waits until the released child has exec'd, or has failed to. */
MUST_CHECK struct error *launch_check_exec(struct launch *launch);
/* Leaves it unreaped, so that its pid stays its own. */
bool launch_has_exited(const struct launch *launch);
/* Likewise gives its status as a shell would, or -1 while it runs. */
int launch_peek_status(const struct launch *launch);
/* Waits, and gives the status as a shell would. */
int launch_reap(struct launch *launch);
/* A child that is still held ends without running the program. One that runs is left alone. */
void launch_clear(struct launch *launch);
