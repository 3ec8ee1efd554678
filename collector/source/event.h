/* One perf event as the rest of the collector sees it, whether planned here or imported. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

#include "base/id_set.h"
#include "collector/store/access.h"

/* Headers from before Linux 6.0 lack it. */
#define PERF_FORMAT_LOST (1U << 4)

enum {
	EVENT_NAME_BYTES = 128
};

/* What read() gives for a planned event. Without PERF_FORMAT_LOST it ends before `lost`. */
struct event_reading {
	uint64_t count, enabled_ns, running_ns, lost;
};

enum event_role {
	EVENT_SAMPLES,
	EVENT_FIRST_TOUCH, /* minor faults beside another source */
	EVENT_FAULT_START, /* the same faults as they begin; its samples only explain those */
	EVENT_ACCOUNT,	   /* a timer beside another source; its samples only split the CPU time */
	EVENT_LEADER,	   /* only there to lead a group; its samples are dropped */
	EVENT_SIDE_BAND,   /* reports mappings, names, forks and exits, on rings of its own */
	/*
	 * A leader or dummy that somebody else chose. It shares its rings with the other events,
	 * and is stored only if it has samples.
	 */
	EVENT_AUXILIARY,
};

struct event {
	struct perf_event_attr attr;
	char name[EVENT_NAME_BYTES];
	const struct source *source; /* never NULL */
	enum event_role role;
	enum access_op op;	 /* what the event implies, for samples that do not say */
	const char *weight_kind; /* static: what the weight measures, or NULL if nothing */
	unsigned quirks;	 /* flags that only its source understands */
	bool unwinds;		 /* the callers are found from each sample's copy of the stack */
	bool marks_exact_ips;	 /* a sample so far had PERF_RECORD_MISC_EXACT_IP */

	/* Only for the events of a plan. */
	struct id_set cpus;	 /* where to open it */
	int leader;		 /* the index in the plan of its group's leader, or -1 */
	bool only_counts_kernel; /* its samples in kernel mode are only for the account of time */
	bool has_common_period;	 /* that of -c */
	bool takes_turns;  /* only one counter fits it, so opening it twice doubles no sample */
	bool shares_traps; /* one access can give a sample of this event and of its neighbours */
};

/* It tells of the memory that samples hit, which any thread may map or first touch, on any CPU. */
static inline bool event_is_background(const struct event *event)
{
	return event->role == EVENT_SIDE_BAND || event->role == EVENT_FIRST_TOUCH ||
	       event->role == EVENT_FAULT_START;
}
