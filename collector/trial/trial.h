/*
 * Measures what one fix is worth. Call trial_prepare, trial_check, and then trial_add_pair until
 * paired_times_suffice(&trial->wall).
 */
#pragma once

#include "collector/trial/fix_obstacles.h"
#include "collector/trial/paired_times.h"
#include "collector/trial/trial_run.h"

enum {
	TRIAL_CHECK_RUNS = 2
};

/* Starts zeroed, but for the first two. */
struct fix_trial {
	struct fix fix;
	struct fix_target target;

	struct fix_outcome baseline,
		outcome; /* of the runs that check: without the fix, and with it */
	struct paired_times wall, cpu;
	struct run_cost sums[2]; /* of the timed runs: without the fix, and with it */
	bool coin;
	bool has_failed_run; /* which ends all trials, unlike a fix that reaches nothing */
};

/* Fails if the fix is sure not to work. It runs nothing. */
MUST_CHECK struct error *trial_prepare(struct fix_trial *trial, const struct trial_runner *runner,
				       unsigned most_pairs);
/* Runs the command without the fix and with it, untimed, and fails unless that had an effect. */
MUST_CHECK struct error *trial_check(struct fix_trial *trial, struct trial_runner *runner);
MUST_CHECK struct error *trial_add_pair(struct fix_trial *trial, struct trial_runner *runner);
