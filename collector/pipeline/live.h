/* What a live session asks of the pipeline beyond pipeline.h. */
#pragma once

#include "collector/heap/heap.h"
#include "collector/pipeline/pipeline.h"
#include "collector/process/proc/proc.h"
#include "collector/source/plan.h"

struct live_options {
	const struct plan *plan; /* for its clock */
	struct heap *heap;	 /* NULL if nothing is preloaded */
	bool paused;		 /* keep only samples inside a region of interest */
	uint64_t stop_after;	 /* samples; 0 for no limit */
	/* Pushes what the side-band rings hold now. Called from within a flush. */
	struct error *(*drain_side_band)(void *context);
	void *context;
};

enum coverage {
	COVERAGE_ONCE,
	COVERAGE_OVERLAPPING, /* a task may have both inherited events and its own */
	COVERAGE_CPU_WIDE,    /* records of other processes come too, and are dropped */
};

struct open_module {
	uint32_t id;
	int fd; /* stays the pipeline's */
};

typedef VEC(struct open_module) open_modules;

/* Starts the recording's clock. */
MUST_CHECK struct error *pipeline_go_live(struct pipeline *pipeline,
					  const struct live_options *options);
void pipeline_set_coverage(struct pipeline *pipeline, enum coverage coverage);

/* Before the first flush: a process that is held before its exec. */
MUST_CHECK struct error *pipeline_expect_exec(struct pipeline *pipeline, pid_t pid);
/* Before the first flush, with its events enabled: a running process, as /proc shows it. */
MUST_CHECK struct error *pipeline_adopt_process(struct pipeline *pipeline, pid_t pid);

/* Whether --stop-after has been reached. Later samples are neither stored nor missed. */
bool pipeline_has_enough(const struct pipeline *pipeline);

/* A side-band ring filled up after this time, so mappings may have gone unreported. */
void pipeline_suspect_loss(struct pipeline *pipeline, uint64_t since_ns);
/* The kernel's own counts, which include what was lost too late for a LOST record. */
void pipeline_set_losses(struct pipeline *pipeline, uint64_t samples, uint64_t others);
/* Hands what has been processed to the writer, so that a crash does not lose it. */
MUST_CHECK struct error *pipeline_checkpoint(struct pipeline *pipeline);

struct pipeline_census {
	uint64_t running_processes;
	uint64_t unsampled_tasks, unsampled_cpu_ns;
};

/* Once, after the last flush. `cpu_ns` is the tasks' CPU time if the source counts it, else 0. */
MUST_CHECK struct error *pipeline_take_census(struct pipeline *pipeline, uint64_t end_ns,
					      uint64_t cpu_ns, struct pipeline_census *census);
/* The stored modules whose files are still open. */
MUST_CHECK struct error *pipeline_open_modules(const struct pipeline *pipeline, open_modules *list);
