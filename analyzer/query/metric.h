/* What a share is a share of. Amounts of unlike kinds are never added. */
#pragma once

#include "schema/db.h"

enum metric_unit {
	METRIC_SAMPLES,	       /* each sample counts once */
	METRIC_EVENTS,	       /* the sum of periods */
	METRIC_TIME_NS,	       /* the same, for a timer */
	METRIC_LATENCY_CYCLES, /* the sum of period x weight */
};

/* What a source can tell. The table `events` describes each trait. */
struct metric_traits {
	bool measures_time, counts_faults, counts_exactly, watches_range;
};

struct metric {
	char *name;	   /* for --metric: time, latency, accesses, faults, samples, an event... */
	char *description; /* completes "shares are ...": "CPU time" */
	char *source;	   /* of the events that it counts; decide by `traits`, not by this */
	char *choices;	   /* every name that this capture allows, with commas */
	enum metric_unit unit;
	struct metric_traits traits; /* of that source, whatever the unit */
	bool omits_stores;	     /* it gives them no cost, so store_share shows them */
	bool samples_kernel;	     /* some of the capture's samples were taken there */
	int64_t foreign_samples;     /* others that it gives no cost */
};

/* Makes `chosen_accesses`. `wanted` is a metric's name, or NULL for the one that suits best. */
MUST_CHECK struct error *metric_choose(struct db *db, const char *wanted, struct metric *metric);
MUST_CHECK struct error *metric_remove(struct db *db);
void metric_clear(struct metric *metric);
