/*
 * The driver that sessions and imports share. It puts perf records in time order and hands each to
 * its stage: the side band to process/, and a sample to its source and then to resolve/.
 *
 * Call order: create; any of add_event, add_id, add_build_id, push and flush, with an event and its
 * ids added before its records; finish; free.
 */
#pragma once

#include "collector/pages/node_watch.h"
#include "collector/pipeline/recording_row.h"
#include "collector/pipeline/sample_filter.h"
#include "collector/pipeline/window.h"
#include "collector/process/jit/jit_names.h"

/* Only the first three are required. */
struct pipeline_options {
	struct db *db;		   /* of a new capture; the pipeline's alone until it is finished */
	struct topology *topology; /* may still be filled until the first flush */
	struct notes *notes;	   /* added to, and stored in the capture */
	struct inspector inspector;
	struct module_finder finder;
	struct heap *heap;
	struct sample_filter filter;
	struct node_watch *node_watch; /* set if the processes' memory is to be surveyed */
	struct window *window;	       /* set if `db` is its, and so keeps only the last seconds */
	bool is_host_wide;	       /* the events are CPU-wide, and all their tasks are wanted */
	size_t descriptor_limit;       /* of this process, with an inspector */
	size_t queue_bytes;	       /* that may wait for the disk; 0 for the writer's default */
};

struct pipeline;

MUST_CHECK struct error *pipeline_create(const struct pipeline_options *options,
					 struct pipeline **pipeline);
void pipeline_free(struct pipeline *pipeline);
DEFINE_AUTO(struct pipeline, pipeline_free);

/* May be called again when more is known. */
MUST_CHECK struct error *pipeline_describe(struct pipeline *pipeline,
					   const struct recording_info *info);
/* Once, when the topology is complete. */
MUST_CHECK struct error *pipeline_store_topology(struct pipeline *pipeline);
/* Copies the event. Indexes count from 0 in the order of adding. */
MUST_CHECK struct error *pipeline_add_event(struct pipeline *pipeline, const struct event *event,
					    size_t *index);
/* The pipeline's copy. Its name, source and the like may be changed until its first sample. */
struct event *pipeline_event(struct pipeline *pipeline, size_t index);
MUST_CHECK struct error *pipeline_add_id(struct pipeline *pipeline, size_t index, uint64_t id);
/* For modules whose records carry none. Also applies to modules that are already stored. */
MUST_CHECK struct error *pipeline_add_build_id(struct pipeline *pipeline, const char *path,
					       const char *build_id);
/* For an import, before it is finished: where the JIT compilers' maps may be. */
void pipeline_locate_maps(struct pipeline *pipeline, struct imported_maps maps);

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

/* The rest is for recording processes that run here, and needs an inspector. */

/* Before the start, if the kernel is to be sampled. It takes a tenth of a second. */
MUST_CHECK struct error *pipeline_load_kernel_names(struct pipeline *pipeline);
/* The recording begins now, and not with its first record. Connects the heap. */
MUST_CHECK struct error *pipeline_start(struct pipeline *pipeline);
/* Before the first flush: a process that is held before its exec. */
MUST_CHECK struct error *pipeline_adopt_held(struct pipeline *pipeline, pid_t pid,
					     enum coverage coverage);
/* Once its events are enabled: a running process. Does nothing if it is known. */
MUST_CHECK struct error *pipeline_adopt_running(struct pipeline *pipeline, pid_t pid,
						enum coverage coverage);
/* Also if it has ended lately. */
bool pipeline_knows_process(struct pipeline *pipeline, pid_t pid);

/* Whether the filter's limit has been reached. Later samples are neither stored nor missed. */
bool pipeline_has_enough(const struct pipeline *pipeline);
/* A side-band ring filled up after this time, so mappings may have gone unreported. */
void pipeline_suspect_loss(struct pipeline *pipeline, uint64_t since_ns);
/* The kernel's own counts, which include what was lost too late for a LOST record. */
void pipeline_set_losses(struct pipeline *pipeline, uint64_t samples, uint64_t others);
void pipeline_set_event_time(struct pipeline *pipeline, size_t index, struct event_time time);
/*
 * After a flush up to `applied_ns`: measures where the memory lies, if that is due or this is the
 * last chance. Needs `node_watch`.
 */
MUST_CHECK struct error *pipeline_survey(struct pipeline *pipeline, uint64_t applied_ns,
					 bool is_last);
/* Hands what has been processed to the writer, so that a crash does not lose it. */
MUST_CHECK struct error *pipeline_checkpoint(struct pipeline *pipeline);
/* With a window, in its place: hands out a stretch that ends at `applied_ns`. So does finishing. */
MUST_CHECK struct error *pipeline_turn(struct pipeline *pipeline, uint64_t applied_ns);

/* The events have just been disabled, so the CPU time that is used from now on does not count. */
MUST_CHECK struct error *pipeline_stop_clock(struct pipeline *pipeline);
/* Once, after the last flush. `counted_ns` is the tasks' CPU time if a timer counted it, else 0. */
MUST_CHECK struct error *pipeline_take_census(struct pipeline *pipeline, uint64_t end_ns,
					      uint64_t counted_ns, struct task_census *census);
/* The stored modules whose files are still open. */
MUST_CHECK struct error *pipeline_open_modules(const struct pipeline *pipeline, open_modules *list);
