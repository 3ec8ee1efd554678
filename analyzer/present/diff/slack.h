/*
 * A timer charges a loop's time to its accesses or to its arithmetic, by which of them stalls. A
 * change can move time between the two without slowing anything. So what a function's unnamed
 * samples lost may explain what its objects, types and fields gained, and the reverse. So may what
 * other accesses of the same source line lost.
 */
#pragma once

#include "analyzer/present/diff/pairing.h"

/* Sets the `slack` of each pair. `unsampled` is the cost that any function may have had unseen. */
MUST_CHECK struct error *slack_measure(struct pairing *pairing, struct report *const reports[],
				       const double unsampled[]);
