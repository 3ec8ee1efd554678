/* The rate that each event was asked for, beside what it achieved. */
#pragma once

#include "analyzer/query/report.h"

/* An event that had a counter for less of the time than this was multiplexed. */
#define LEAST_RUNNING_SHARE 0.95

/*
 * Adds the table `rates`, a headline for each hardware event, and warnings of those that were
 * multiplexed or silent.
 */
MUST_CHECK struct error *rates_describe(struct report *report, struct document *document);
