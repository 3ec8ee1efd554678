/* What pipeline.c, which every recording goes through, shares with pipeline_live.c. */
#pragma once

#include "collector/perf/order.h"
#include "collector/pipeline/pipeline.h"
#include "collector/pipeline/time_account.h"

struct pipeline {
	struct pipeline_options options;
	struct pipeline_totals totals;
	struct imported_maps imported_maps;
	uint64_t pushed_ns, end_ns, heap_checkpoint_ns;
	uint64_t turns, old_ids; /* with a window */
	bool flushing; /* the inspector may push during a flush, which must not start another */

	/* The stages, each of which uses only those below it. */
	struct order order;
	struct known_events events;
	struct time_account account;
	struct decoder *decoder;
	struct resolver *resolver;
	struct survey *survey; /* NULL unless the processes run here */
	struct side_band side_band;
	struct tasks tasks;
	struct spaces spaces;
	struct recording_row recording;
	struct catalog *catalog;
	struct writer *writer;

	uint8_t trimmed[UINT16_MAX]; /* a record on its way into `order` */
};

/* Ends a batch with the totals as of its last row, so that the file is consistent at any time. */
MUST_CHECK struct error *pipeline_store_totals(struct pipeline *pipeline, bool complete);
/* The same, and hands the batch to the writer. */
MUST_CHECK struct error *pipeline_submit(struct pipeline *pipeline);
/* `time_ns` is on the sampling clock. */
MUST_CHECK struct error *pipeline_turn_window(struct pipeline *pipeline, uint64_t time_ns);
