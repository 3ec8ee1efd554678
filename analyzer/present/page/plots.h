/* What the page draws and no view has: heat maps and latency histograms, from one pass. */
#pragma once

#include "analyzer/present/json.h"
#include "analyzer/query/report.h"

/*
 * `object_ids` is an array. Gives { one_in, latency, objects: { ID: { heat, undrawn, latency } } },
 * where one_in is the part of the samples that was read, and what cannot be drawn is null:
 *
 *   heat      { start_ns, column_ns, columns, start_offset, row_bytes, rows, samples: row by row }
 *   undrawn   the samples that `heat` leaves out, since their offset or time is not known
 *   latency   each bucket's share of the accesses; bucket n starts at 2^(n/2) cycles
 */
MUST_CHECK struct error *plots_make(struct report *report, const json_t *object_ids,
				    json_t **plots);
