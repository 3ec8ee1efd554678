/* The parts of `report numa` that come from looking at the processes, and not from samples. */
#pragma once

#include "analyzer/query/report.h"

/*
 * After placement_diagnose_all. Adds the tables "placement", "bouncing_pages", "policies" and
 * "balancing", and notes on automatic balancing and on full nodes.
 */
MUST_CHECK struct error *residence_tables_add(struct report *report, struct document *document);
