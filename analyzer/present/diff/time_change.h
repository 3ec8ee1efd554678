/* The whole CPU time of two captures, and each part of it. */
#pragma once

#include "analyzer/present/diff/change.h"
#include "analyzer/query/account.h"

struct time_change {
	bool is_known; /* both captures have all of their time */
	struct account accounts[SIDE_COUNT];
	struct change whole;
	struct noise noise;
	double unsampled_ns[SIDE_COUNT]; /* user time without samples, as of very short tasks */
};

/* `drifts` are those of times from run to run. */
MUST_CHECK struct error *time_change_measure(struct report *const reports[], struct noise drifts,
					     struct time_change *time);
/* Adds the table "account". */
MUST_CHECK struct error *time_change_tabulate(const struct time_change *time,
					      struct document *document);
