/* Hands one run's plan to the command's processes. */
#pragma once

#include "collector/trial/trial_run.h"

/* Starts zeroed. */
struct plan_segment {
	struct fix_plan *plan;
	char address[32]; /* the value of PLAN_VARIABLE; of one length, as it moves the stack */
};

MUST_CHECK struct error *plan_segment_create(struct plan_segment *segment,
					     const struct trial_arm *arm);
void plan_segment_clear(struct plan_segment *segment);
