/* Finds out by real opens what this machine can sample, what is in the way, and the fix. */
#pragma once

#include <jansson.h>

#include "collector/source/pmu/pmu.h"
#include "collector/source/probe/probe.h"

enum health {
	HEALTH_UNAVAILABLE,
	HEALTH_LIMITED, /* usable, but something is missing or wrong */
	HEALTH_WORKS,
};

/* How samples of the known pattern compare with what it did. */
enum probe_judgement {
	JUDGEMENT_NONE, /* the event does not promise it, or there were too few samples */
	JUDGEMENT_MISSING,
	JUDGEMENT_WRONG,
	JUDGEMENT_RIGHT,
};

struct event_finding {
	const char *source;	 /* static; "counter" for a PMU's plain cycles */
	char pmu[PMU_NAME_SIZE]; /* "" if there is none */
	enum health health;
	bool opens;
	struct event event; /* as `record` would open it; only its name unless it opens */
	bool cpu_wide_only;
	int highest_precision; /* that opens; -1 where precision means nothing */
	struct probe_result probe;
	enum probe_judgement addresses, latencies, levels;
	struct obstacle obstacle; /* if its kind is set */
	struct notes notes;
};

/* Something that recording needs besides an event. */
struct limit_finding {
	const char *name; /* static */
	enum health health;
	char detail[128];
	struct obstacle obstacle; /* if its kind is set */
};

struct diagnosis {
	struct kernel_facts facts;
	const char *auto_source; /* static: what `record` would choose; NULL if nothing works */
	char *auto_reason;
	struct notes auto_notes; /* what it would say */
	uint64_t auto_events;	 /* summed over CPUs: the descriptors that one task would take */
	VEC(struct event_finding) events;
	VEC(struct limit_finding) limits;
};

/* Fills a zeroed diagnosis, by sampling a thread of its own for some tenths of a second. */
MUST_CHECK struct error *doctor_examine(struct diagnosis *diagnosis);
void diagnosis_clear(struct diagnosis *diagnosis);

/* Its two halves. */
MUST_CHECK struct error *doctor_examine_events(struct diagnosis *diagnosis);
MUST_CHECK struct error *doctor_examine_limits(struct diagnosis *diagnosis);
/* Sets the three judgements and the health of an event from its probe. */
void doctor_judge(const struct cpu_identity *cpu, struct event_finding *finding);

/*
 * What sysfs says of the PMUs that can sample memory: each file's text by its path.
 * *files is the caller's, also after a failure.
 */
MUST_CHECK struct error *doctor_read_pmus(json_t **files);
