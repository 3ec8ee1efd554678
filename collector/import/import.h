/* Reads a perf.data file into a new capture, through the same pipeline as a live recording. */
#pragma once

#include "collector/pipeline/pipeline.h"

struct import_options {
	const char *path; /* "-" is standard input */
	const char *symfs;
	struct notes *notes;
	/* Called often. `total_bytes` is 0 for a pipe. May be NULL. */
	void (*progress)(void *context, uint64_t done_bytes, uint64_t total_bytes,
			 uint64_t samples);
	void *context;
};

struct import_result {
	struct pipeline_totals totals;
	bool complete;
};

/* A truncated or unfinished file is no error: it gives what it holds, and a note. */
MUST_CHECK struct error *import_run(const struct import_options *options, struct db *db,
				    struct import_result *result);
