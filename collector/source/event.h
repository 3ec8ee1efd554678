/* One perf event as the rest of the collector sees it, whether planned here or imported. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

#include "base/id_set.h"
#include "collector/resolve/traits.h"
#include "collector/store/access.h"

/* Headers from before Linux 6.0 lack it. */
#define PERF_FORMAT_LOST (1U << 4)

enum source_kind {
	SOURCE_OTHER,
	SOURCE_PEBS,
	SOURCE_IBS,
	SOURCE_TIMER,
	SOURCE_FAULTS,
	SOURCE_WATCH,
};

enum event_role {
	EVENT_SAMPLES,
	EVENT_FIRST_TOUCH, /* minor faults beside another source */
	EVENT_LEADER,	   /* only there to lead a group; live, its samples are dropped */
	EVENT_SIDE_BAND,   /* the dummy that reports mappings, names, forks and exits */
};

struct event {
	struct perf_event_attr attr;
	char name[128];
	enum source_kind source;
	enum event_role role;
	enum access_op op;	 /* what the event implies, for samples that do not say */
	const char *weight_kind; /* static: what the weight measures, or NULL if nothing */
	bool ibs_erratum_1293, ibs_no_hit_state;

	/* Only for live events. */
	struct id_set cpus; /* where to open it */
	int leader;	    /* the index in the plan of its group's leader, or -1 */
};

struct traits event_traits(const struct event *event);
/* "pebs", "timer", ...: as --source and the capture spell it. */
const char *source_kind_name(enum source_kind kind);
