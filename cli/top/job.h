/* Work in a thread of its own, which the screen starts and collects but never waits for. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Starts zeroed. The context is the job's alone from its start until it is collected. */
struct job {
	struct error *(*run)(void *context);
	void *context;
	int bell; /* an eventfd, which is rung at the end */
	pthread_t thread;
	struct error *error;
	uint64_t started_ns;
	bool is_busy; /* started, and not yet collected */
	atomic_bool has_ended;
};

void job_ring(int bell);
MUST_CHECK struct error *job_start(struct job *job, int bell, struct error *(*run)(void *context),
				   void *context);
/* If it has ended: sets *was_collected, and returns its error. */
MUST_CHECK struct error *job_collect(struct job *job, bool *was_collected);
/* Waits for the end, and returns its error. */
MUST_CHECK struct error *job_wait(struct job *job);
/* Waits only a moment, and drops the outcome. False if it goes on, so nothing may be freed. */
bool job_settle(struct job *job);
