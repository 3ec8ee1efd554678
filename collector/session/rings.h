/*
 * Two rings for each CPU, shared by all events on it: one for samples, and one for the side band so
 * that a flood of samples cannot cost a mapping. Each belongs to a disabled event on the recorder
 * itself, which therefore outlives every task and never reports POLLHUP.
 */
#pragma once

#include "collector/perf/ring.h"
#include "collector/pipeline/pipeline.h"
#include "collector/source/plan.h"

struct cpu_ring {
	int fd, cpu;
	bool side_band;
	bool overflowed; /* at some time, so the kernel may owe us a LOST record */
	uint64_t drained_ns;
	struct ring ring;
};

struct rings {
	const struct plan *plan;
	struct pipeline *pipeline;
	VEC(struct cpu_ring) list; /* by CPU, the sample ring first */
	size_t sample_pages;
	uint64_t drained_bytes;
	bool too_large; /* the last attempt to open them failed for their size */
};

/* With `pages` 0, as large as suits the events. Smaller if locked memory is short. */
MUST_CHECK struct error *rings_open(struct rings *rings, size_t pages, struct notes *notes);
void rings_close(struct rings *rings);
int rings_fd(const struct rings *rings, int cpu, bool side_band);

/* Pushes what one kind of ring holds to the pipeline, and to `observer` unless that is NULL. */
MUST_CHECK struct error *rings_drain(struct rings *rings, bool side_band, ring_consumer *observer,
				     void *context);
/* After the last drain: adds what full rings have lost, and no record has told of yet. */
MUST_CHECK struct error *rings_add_last_losses(struct rings *rings, uint64_t *samples,
					       uint64_t *others);
