/* The counts of a recording: what was stored, and what was lost on the way. */
#pragma once

#include "collector/perf/perf_record.h"
#include "collector/source/event.h"

struct pipeline_totals {
	uint64_t samples, with_address, not_memory, throttled, tasks;
	uint64_t denied;	/* samples of processes whose mappings could not be read */
	uint64_t lost;		/* samples */
	uint64_t lost_in_rings; /* the part of `lost` that LOST records told of */
	uint64_t lost_in_all;	/* that part again, by the records with which perf closes a file */
	uint64_t lost_other;	/* records that were no samples */
	uint64_t damaged; /* records that did not fit their layout, or were of no known event */
};

/* For a LOST or LOST_SAMPLES record. */
void totals_count_loss(struct pipeline_totals *totals, const struct event *event,
		       const struct perf_record *record);
/* Replaces what LOST records told by the kernel's own counts. */
void totals_set_losses(struct pipeline_totals *totals, uint64_t samples, uint64_t others);
