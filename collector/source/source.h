/*
 * A source is one way of sampling accesses. Each is a file in kinds/ and a row in kinds/kinds.h.
 * It plans its events, recognises those that somebody else chose, decodes their samples, and states
 * its traits. Code outside this folder asks those, and never which source it has.
 */
#pragma once

#include "collector/recover/decoder.h"
#include "collector/resolve/decoded_sample.h"
#include "collector/resolve/traits.h"
#include "collector/source/cpu.h"
#include "collector/source/event.h"
#include "collector/source/levels/data_source.h"

struct obstacle;
struct planner;
struct pmu;
struct pmus;
struct source_trials;

/* Every listed source has `plan`, and hardware has `explain_absence`. Other hooks may be NULL. */
struct source {
	const char *name;  /* as --source and the capture spell it */
	const char *title; /* for use in a sentence */
	const char *pmu;   /* that has all its events, as sysfs names it; NULL for the cores' */
	struct traits traits;
	int rank;      /* a file of mixed events is said to be of the highest source in it */
	bool hardware; /* auto tries these in turn, before the timer, and verifies them */

	/* Planning. The tools are in planner.h. */

	bool always_has_address; /* so samples without one prove that the hardware is unusable */
	uint64_t probe_period;	 /* short enough to get samples within milliseconds */
	/* Adds the source's usual events. */
	struct error *(*plan)(struct planner *planner);
	/* Completes and adds an event from -e. `pmu` is NULL for a generic event. */
	struct error *(*add)(struct planner *planner, const struct pmu *pmu, struct event *event);
	/* Why this machine does not have the hardware. */
	void (*explain_absence)(const struct cpu_identity *cpu, struct obstacle *obstacle);
	/* For doctor: lists events to try one by one, in place of what `plan` adds all at once. */
	struct error *(*list_trials)(const struct pmus *cores, struct source_trials *trials);

	/* Events. */

	/* Whether the event is this source's, by its attr and name. If so, may set role and op. */
	bool (*recognise)(struct event *event, const struct cpu_identity *cpu);
	/* Sets weight_kind, and the quirks of this processor, once the attr is final. */
	void (*explain)(struct event *event, const struct cpu_identity *cpu);

	/* Samples. */

	enum data_source_dialect dialect;
	bool code_knows_op; /* where instruction and event differ on the op, believe the code */
	/* Adds what is its own to a sample whose common fields are decoded. */
	void (*decode)(const struct event *event, const struct sample *sample,
		       struct decoded_sample *decoded);
	/* Finds the access, for samples that `decode` marked as needing recovery. */
	struct error *(*recover)(struct decoder *decoder, const struct code_place *place,
				 const struct perf_event_attr *attr, const struct sample *sample,
				 struct decoded_access *access);
};

/* Those that can be asked for, in the order in which users see them. Ends with NULL. */
extern const struct source *const sources[];
/* The source of every event that none of them recognises. It cannot be planned. */
extern const struct source source_other;

/* The hardware source that has this PMU to itself, or NULL. `pmu` may be NULL. */
const struct source *source_of_pmu(const char *pmu);

/*
 * For an event that somebody else chose, in a perf.data file or with -e: sets source, role and op
 * from its attr and name, and explains it. `pmu` names the PMU that has attr.type, or is NULL.
 */
void event_classify(struct event *event, const char *pmu, const struct cpu_identity *cpu);
/* Sets what follows from the event's final attr and the processor. */
void event_explain(struct event *event, const struct cpu_identity *cpu);
struct traits event_traits(const struct event *event);
/* False for an event of no known source, such as plain cycles: it promises no addresses. */
bool event_is_recognised(const struct event *event);

/* decode.c. Both are called for each sample. */

/* What the record alone tells. */
void event_decode(const struct event *event, const struct perf_record *record,
		  struct decoded_sample *decoded);
/* Completes `decoded` from the code around its IP, which lies at `place`. */
MUST_CHECK struct error *event_decode_code(const struct event *event, const struct sample *sample,
					   struct decoder *decoder, const struct code_place *place,
					   struct decoded_sample *decoded);
