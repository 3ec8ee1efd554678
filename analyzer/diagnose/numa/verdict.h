/* The one thing that is wrong with an object's placement. */
#pragma once

#include "analyzer/diagnose/numa/parts.h"

enum {
	LEAST_USE_SAMPLES = 10 /* with fewer, they give no verdict but "cannot tell" */
};

enum placement_verdict {
	VERDICT_TOO_FEW_SAMPLES,
	VERDICT_ONLY_FAULTS,
	VERDICT_ONE_NODE_MACHINE,
	VERDICT_CACHED,
	VERDICT_LOCAL,
	VERDICT_SPREAD,
	/* From here on, there is something to fix. */
	VERDICT_NO_CPUS,
	VERDICT_OTHER_NODE,
	VERDICT_THREADS_MOVE,
	VERDICT_SERIAL_INITIALISATION,
	VERDICT_MISPLACED_PARTS,
	VERDICT_READ_MOSTLY,
	VERDICT_SHARED,
	/* These rest on what automatic balancing did, and need no samples. */
	VERDICT_MOVED,
	VERDICT_BOUNCING,
};

static inline bool verdict_is_fault(enum placement_verdict verdict)
{
	return verdict >= VERDICT_NO_CPUS;
}

static inline bool verdict_is_of_balancing(enum placement_verdict verdict)
{
	return verdict >= VERDICT_MOVED;
}

MUST_CHECK struct error *verdict_reach(const struct usage *usage, struct parts *parts,
				       enum placement_verdict *verdict);
/* Whether one node first touched nearly all of it. */
bool verdict_placed_from_one_node(const struct usage *usage);
