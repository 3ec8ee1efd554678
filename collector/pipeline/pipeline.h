/*
 * Takes perf records, live or imported, to rows: time order, tasks and address spaces, the access,
 * its region and its page's node, the writer.
 *
 * Call order: create; any of add_event, add_id, add_build_id, push and flush, with an event and its
 * ids added before its records; finish; free.
 */
#pragma once

#include "base/notes.h"
#include "collector/pages/topology.h"
#include "collector/source/event.h"

/* See recordings in schema/recording.sql. NULL and 0 are unknown. */
struct recording_info {
	const char *mode, *command, *host, *kernel, *arch, *cpu_model;
	const char *source, *source_reason;
	uint64_t page_size;
	int64_t started_at;
};

struct pipeline_options {
	struct db *db;		   /* of a new capture; the pipeline's alone until it is finished */
	struct topology *topology; /* may still be filled until the first flush */
	struct notes *notes;	   /* added to, and stored in the capture */
	bool live;		   /* the records are of processes that run here, now */
	/* Imports: a local file that may be this module, for decoding; -1 if none. May be NULL. */
	int (*find_module)(void *context, const char *path, const char *build_id);
	/* Live: the time now, on the records' clock. May be NULL. */
	uint64_t (*now_ns)(void *context);
	void *context;
};

struct pipeline_totals {
	uint64_t samples, with_address, lost, lost_other, throttled, not_memory;
	uint64_t lost_in_rings; /* the part of `lost` that LOST records told of */
	uint64_t damaged; /* records that did not fit their layout, or were of no known event */
	uint64_t tasks;
};

struct pipeline;

MUST_CHECK struct error *pipeline_create(const struct pipeline_options *options,
					 struct pipeline **pipeline);
void pipeline_free(struct pipeline *pipeline);
DEFINE_AUTO(struct pipeline, pipeline_free);

/* May be called again when more is known. */
MUST_CHECK struct error *pipeline_describe(struct pipeline *pipeline,
					   const struct recording_info *info);
/* Copies the event. Indexes count from 0 in the order of adding. */
MUST_CHECK struct error *pipeline_add_event(struct pipeline *pipeline, const struct event *event,
					    size_t *index);
/* The pipeline's copy. Its name, source and the like may be changed until its first sample. */
struct event *pipeline_event(struct pipeline *pipeline, size_t index);
MUST_CHECK struct error *pipeline_add_id(struct pipeline *pipeline, size_t index, uint64_t id);
/* For modules whose records carry none. Also applies to modules that are already stored. */
MUST_CHECK struct error *pipeline_add_build_id(struct pipeline *pipeline, const char *path,
					       const char *build_id);

/* Copies any number of whole kernel records (types below 64), in any order of time. */
MUST_CHECK struct error *pipeline_push(struct pipeline *pipeline, const void *records, size_t size);
/* The latest time pushed so far. */
uint64_t pipeline_latest_ns(const struct pipeline *pipeline);
/*
 * Processes, in time order, what was pushed with times up to `time_ns`. A push does so by itself
 * for the older half when 64 MiB are waiting. Later arrivals are still resolved by their own time.
 */
MUST_CHECK struct error *pipeline_flush(struct pipeline *pipeline, uint64_t time_ns);
const struct pipeline_totals *pipeline_totals(const struct pipeline *pipeline);
/* Processes the rest and waits for the writer. */
MUST_CHECK struct error *pipeline_finish(struct pipeline *pipeline, bool complete);
