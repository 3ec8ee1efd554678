/* What a capture says of how it was made, and of what to make of it. */
#pragma once

#include "collector/session/session.h"

/* The machine as the target's CPUs see it, the source, and the target's command line or phrase. */
MUST_CHECK struct error *describe_start(struct pipeline *pipeline, const struct plan *plan,
					const struct session_options *options);

struct session_outcome {
	const struct plan *plan;
	const struct pipeline_totals *totals;
	struct task_census census;
	uint64_t cpu_ns;
	size_t ring_pages;
	uint64_t lost_in_rings; /* samples that found their ring full */
	bool program_ended;
};

/* Notes on losses, throttling and tasks that were missed, each with what to change. */
MUST_CHECK struct error *describe_outcome(const struct session_outcome *outcome,
					  struct notes *notes);
