/*
 * A recording that keeps only its last few seconds, in memory. At each *turn* it hands those out as
 * a capture of their own, a *stretch*, and forgets what the next one will not need.
 *
 * Call order: create; give its database to a writer; turn; free, after that writer.
 */
#pragma once

#include "collector/process/module.h"

/* Whole and complete, but without rollups or names. Its times count from its own start. */
struct stretch {
	struct db *db;
	uint64_t from_ns, to_ns; /* since the start of the recording */
	open_modules modules;	 /* as of its turn: a descriptor may be another file's by now */
};

MUST_CHECK struct error *stretch_copy(const struct stretch *stretch, struct stretch **copy);
void stretch_free(struct stretch *stretch);
DEFINE_AUTO(struct stretch, stretch_free);

struct window_options {
	uint64_t length_ns;	      /* 0 to keep everything, in a file */
	uint64_t interval_ns;	      /* between turns */
	uint64_t longest_interval_ns; /* to which that may grow, to keep our use of the CPU low */
	/* Is called in the writer's thread, and takes the stretch. */
	void (*deliver)(void *context, struct stretch *stretch);
	void *context;
};

struct window;

MUST_CHECK struct error *window_create(const struct window_options *options,
				       struct window **window);
void window_free(struct window *window);
struct db *window_db(struct window *window);
/* No stretch goes further back than this. */
uint64_t window_reach_ns(const struct window *window);

/* After the writer has been given all rows up to `time_ns`, and the totals. */
MUST_CHECK struct error *window_turn(struct window *window, struct writer *writer,
				     const struct modules *modules, uint64_t time_ns);
/* For a caller that has just forgotten its ids of instructions, frames and origins. */
MUST_CHECK struct error *window_drop_unused_ids(struct writer *writer);
