/* What the stages of the pipeline share. Only they include this. */
#pragma once

#include "collector/pages/page_nodes.h"
#include "collector/perf/order.h"
#include "collector/pipeline/known_events.h"
#include "collector/pipeline/live.h"
#include "collector/process/tasks.h"
#include "collector/process/upcoming.h"
#include "collector/recover/decoder.h"

enum {
	SAMPLES_AT_ONCE = 2048
};

/* Samples that lack only their page's node, which is cheaper to ask for in batches. */
struct waiting_samples {
	size_t count;
	struct sample_row rows[SAMPLES_AT_ONCE];
	struct access accesses[SAMPLES_AT_ONCE];
	struct page_query pages[SAMPLES_AT_ONCE];
};

struct live_state {
	struct live_options options;
	enum coverage coverage;
	bool before_exec;    /* the launched child still runs our code */
	uint64_t adopted_ns; /* tasks born before this may have been adopted already */
	uint64_t loss_from_ns, loss_until_ns;
	uint64_t heap_checkpoint_ns;
	struct upcoming upcoming;
};

struct pipeline {
	struct pipeline_options options;
	struct live_state live; /* zero in an import */
	struct pipeline_totals totals;
	uint64_t lost_in_all; /* by perf's closing LOST_SAMPLES records, which repeat the LOST ones
			       */

	uint64_t pushed_ns, end_ns;
	size_t notes_stored;
	bool flushing;

	struct known_events events;
	struct order order;
	struct spaces spaces;
	struct space *kernel_space;
	struct tasks tasks;
	struct decoder *decoder;
	struct page_nodes *page_nodes;
	struct waiting_samples waiting;
	struct catalog *catalog;
	struct writer *writer;
};

/* pipeline.c: ends the writer's batch. */
MUST_CHECK struct error *pipeline_submit(struct pipeline *pipeline);

/* side_band.c: any record but a sample. */
MUST_CHECK struct error *side_band_apply(struct pipeline *pipeline, const struct event *event,
					 const struct perf_record *record);
/* side_band.c: the task that a record is about, adopted if need be. NULL if it is none of ours. */
MUST_CHECK struct error *side_band_task(struct pipeline *pipeline, const struct perf_record *record,
					struct task **task);

/* sample.c */
MUST_CHECK struct error *sample_apply(struct pipeline *pipeline, struct known_event *event,
				      const struct perf_record *record);
MUST_CHECK struct error *sample_write_waiting(struct pipeline *pipeline);
