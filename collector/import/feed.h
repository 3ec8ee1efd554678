/* Hands a file's records, and what its header says about them, to the pipeline. */
#pragma once

#include "collector/import/header.h"
#include "collector/import/stream.h"
#include "collector/pipeline/pipeline.h"

/* Start with the first three fields set and the others zero. */
struct feed {
	struct header *header;
	struct pipeline *pipeline;
	bool by_rounds; /* perf's rounds order the records; else the caller flushes */

	bool settled; /* the events have their final names */
	size_t event_count;
	uint64_t round_ns; /* the latest time when the previous round ended */
	uint64_t damaged;  /* records of perf's own that could not be read */
};

MUST_CHECK struct error *feed_piece(struct feed *feed, struct stream_piece piece);
/* Processes everything that is still waiting. */
MUST_CHECK struct error *feed_finish(struct feed *feed);
