/* One run of the user's command, with a fix or without it. */
#pragma once

#include "base/notes.h"
#include "collector/preload/fix/fix_plan.h"

/* Starts zeroed, but for the first three. */
struct trial_runner {
	char *const *command;
	int good_status;
	bool shows_output; /* on our stderr */

	int streams[3];
	int exec_status; /* 126 or 127, once the command could not be started */
};

struct trial_arm {
	const struct fix *fix; /* with its nodes chosen */
	const struct fix_target *target;
	bool applies, checks; /* see struct fix_plan */
};

struct run_cost {
	double wall_ns, cpu_ns;
	double page_faults;
};

/* From here on, SIGINT, SIGTERM and SIGHUP end the run that is under way, and not us. */
MUST_CHECK struct error *trial_runner_start(struct trial_runner *runner, struct notes *notes);
void trial_runner_clear(struct trial_runner *runner);
/* The first of those signals that came, or 0. */
int trial_interruption(void);

/* Fails if the command does, and with the code EINTR after a signal. */
MUST_CHECK struct error *trial_run(struct trial_runner *runner, const struct trial_arm *arm,
				   struct run_cost *cost, struct fix_outcome *outcome);
