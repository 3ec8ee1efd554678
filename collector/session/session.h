/*
 * One live recording. Call order: create, start, step until done, stop; then the capture can be
 * analysed; commit, wait, free. After a failure, go on with wait and free.
 */
#pragma once

#include "collector/pipeline/pipeline.h"
#include "collector/session/sampled_target.h"
#include "collector/session/watch_symbol.h"
#include "collector/source/plan.h"
#include "schema/output.h"

enum first_touch {
	FIRST_TOUCH_ON_NUMA, /* if the machine has several nodes, and not all of it is sampled */
	FIRST_TOUCH_ON,
	FIRST_TOUCH_OFF,
};

struct session_options {
	const char *output;
	struct window_options window; /* with a length, there is no output and no commit */
	struct sampled_target target;
	char *const *command; /* may be NULL. Beside another target, it only sets the length. */
	struct plan_request events;
	struct watch_spec watch; /* if events.watch */
	enum first_touch first_touch;
	bool track_heap, paused;
	size_t ring_pages;		  /* a power of two, or 0 */
	uint64_t duration_ns, stop_after; /* 0 for no limit */
	const int *streams;		  /* of the command, as in launch_fork */
	struct notes *notes;
};

struct session;

MUST_CHECK struct error *session_create(const struct session_options *options,
					struct session **session);
void session_free(struct session *session);
DEFINE_AUTO(struct session, session_free);

/* Sampling has begun when this returns. If it fails, the output path is as it was. */
MUST_CHECK struct error *session_start(struct session *session);
/* Sleeps for at most 100 ms, and stores what has come. */
MUST_CHECK struct error *session_step(struct session *session, bool *done);
/* Ends sampling and writes the rest. */
MUST_CHECK struct error *session_stop(struct session *session);
MUST_CHECK struct error *session_commit(struct session *session);
/* Asks a launched program to end, unless a signal has done so. True if it has not at once. */
bool session_end_program(struct session *session);
/* Waits for a launched program. Its status as a shell gives it, or 0 if there is none. */
int session_wait(struct session *session);

struct output *session_output(struct session *session);
/* Takes in the signals that are pending. True if Ctrl-C was typed after the first one. */
bool session_read_signals(struct session *session);
const struct pipeline *session_pipeline(const struct session *session);
const struct source *session_source(const struct session *session);
bool session_program_runs(const struct session *session);
/* Before session_wait: -1 while a launched program runs, and else what that will give. */
int session_peek_status(const struct session *session);
/* 126 or 127 if the command could not be run, else 0. */
int session_exec_status(const struct session *session);

struct session_ending {
	int fatal_signal; /* of the launched program, or 0 */
	bool had_tracker; /* it, or one of its children, loaded the heap tracker */
	bool has_ended;	  /* the target has, by itself */
	bool was_stopped; /* we were sent a signal to stop, and so was it */
};

/* Once it is done; the first two, after session_wait. */
struct session_ending session_ending(const struct session *session);
