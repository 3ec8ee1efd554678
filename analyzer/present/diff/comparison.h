/* What diff.c works out about two captures, and then shows and hands to the gate. */
#pragma once

#include <math.h>

#include "analyzer/present/diff/pairing.h"
#include "analyzer/present/diff/time_change.h"
#include "analyzer/query/units.h"

struct diff {
	struct report *const *reports;
	const struct metric *metric;
	struct time_change time;
	bool total_is_time; /* the total is the whole CPU time, and not only the sampled cost */
	struct change total;
	struct noise noise;
	struct pairing pairing;
};

static inline bool diff_is_in_time(const struct diff *diff)
{
	return diff->metric->unit == METRIC_TIME_NS;
}

static inline struct short_text diff_format_cost(double cost, bool is_time)
{
	return is_time ? format_duration(cost) : format_count(llround(cost));
}
