/* What a sample's addresses pointed into at its time. */
#pragma once

#include "collector/pipeline/state.h"

/* A sample on its way through the pipeline. */
struct sighting {
	const struct event *event;
	const struct perf_record *record;
	struct task *task;
	struct space *space;
};

/* Looks for the thread's stack and TLS, when that is due. */
MUST_CHECK struct error *locate_thread_memory(struct pipeline *pipeline,
					      const struct sighting *seen);
/* Looks for a new worker's stack, which others may use while it never has a sample itself. */
MUST_CHECK struct error *locate_idle_stack(struct pipeline *pipeline, struct task *task,
					   uint64_t time_ns);
/* Fills in the module and offset of instruction->ip, and `place` unless that is NULL. */
MUST_CHECK struct error *locate_code(struct pipeline *pipeline, const struct sighting *seen,
				     bool in_kernel, struct instruction *instruction,
				     struct code_place *place);
/* The region at page->addr, and what else the query for its node needs. */
MUST_CHECK struct error *locate_data(struct pipeline *pipeline, const struct sighting *seen,
				     bool stores, struct page_query *page,
				     struct placement *placement);
