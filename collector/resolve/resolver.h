/*
 * Turns decoded samples into rows: the thread, the instruction, the region that held the address at
 * that time, and the node of its page. It knows neither the source nor where the records come from.
 *
 * For each sample, in time order: resolver_begin; let the source complete the sample from the code;
 * resolver_add. Rows reach the writer in batches, and the last ones at resolver_flush.
 */
#pragma once

#include "base/notes.h"
#include "collector/heap/heap.h"
#include "collector/pages/topology.h"
#include "collector/resolve/sampled_code.h"

/* An event as the capture has it. */
struct stored_event {
	uint32_t id;
	uint64_t period; /* the fixed one, or 0 */
	bool is_first_touch;
};

struct resolver;

/* `heap` may be NULL. All arguments must outlive the resolver. */
MUST_CHECK struct error *resolver_create(struct tasks *tasks, struct heap *heap,
					 struct topology *topology, struct notes *notes,
					 struct resolver **resolver);
void resolver_free(struct resolver *resolver);

/* Learns what the sample shows of its thread, and finds the code at its IP. */
MUST_CHECK struct error *resolver_begin(const struct sighting *seen,
					const struct decoded_sample *sample,
					struct sampled_code *code);
/* Takes the address out of `sample` if it was a guess and proves to point nowhere. */
MUST_CHECK struct error *resolver_add(struct resolver *resolver, const struct sighting *seen,
				      const struct stored_event *event,
				      const struct sampled_code *code,
				      struct decoded_sample *sample);
MUST_CHECK struct error *resolver_flush(struct resolver *resolver);
/* After binaries have been closed. */
void resolver_forget_files(struct resolver *resolver);
/* After catalog_forget_code. */
void resolver_forget_frames(struct resolver *resolver);
/* Writes the loops' steps before the end. If it starts anew, later ones owe nothing to these. */
MUST_CHECK struct error *resolver_store_steps(struct resolver *resolver, bool starts_anew);
/* At the end: stores the loops' steps, and adds a note if many stacks fell short. */
MUST_CHECK struct error *resolver_finish(const struct resolver *resolver, struct notes *notes);
