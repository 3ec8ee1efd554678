/* What the page draws and no view has: heat maps and latency histograms, from one pass. */
#pragma once

#include "analyzer/present/json.h"
#include "analyzer/query/report.h"

/*
 * `object_ids` is an array. Gives { one_in, time, latency, objects: { ID: { heat, undrawn, latency
 * } } }, where what cannot be drawn is null:
 *
 *   one_in    the part of the samples that was read
 *   time      an axis over all the samples, as in axis.h
 *   heat      { time, offset, samples }: two axes, and the counts row by row
 *   undrawn   the samples that `heat` leaves out, since their offset or time is not known
 *   latency   { shares, texts }: each bucket's share of the loads; bucket n starts at 2^(n/2)
 * cycles
 */
MUST_CHECK struct error *plots_make(struct report *report, const json_t *object_ids,
				    json_t **plots);
