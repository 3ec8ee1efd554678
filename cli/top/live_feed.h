/*
 * Named stretches of a live recording, one after another. One thread records, and another names. If
 * debug information keeps that one waiting, a third names by symbols meanwhile.
 *
 * Call order: init, before the session is created; start, once that has started; check and advance
 * after each ring of the bell; stop; settle; clear.
 */
#pragma once

#include "cli/record_options.h"
#include "cli/top/job.h"

/* A capture to draw from: a stretch, or a file. */
struct scene {
	struct stretch *stretch; /* NULL for a file */
	struct db *db;
	bool is_rough; /* it is named by symbols alone */
};

void scene_clear(struct scene *scene);

struct namer {
	struct job job;
	struct analysis_options options;
	struct naming *kept;
	struct stretch *stretch;
	uint64_t taken; /* the number of the last stretch that it was given */
};

struct live_feed {
	struct session *session;
	int bell;
	uint64_t interval_ns;
	struct job recorder;
	atomic_bool must_stop;
	_Atomic(struct stretch *) arrived;
	struct stretch *latest; /* never named: the namers get copies */
	uint64_t count;		/* of those so far */
	struct namer thorough, rough;
	bool has_good_names; /* the last scene had them */
	bool needs_rough;    /* good ones are overdue */
	bool has_ended;	     /* sampling has, because the target has or a limit was reached */
};

void live_feed_init(struct live_feed *feed, struct record_request *request, int bell);
MUST_CHECK struct error *live_feed_start(struct live_feed *feed, struct session *session);
/* If there is a newer scene, that replaces *next, which the caller owns. */
MUST_CHECK struct error *live_feed_advance(struct live_feed *feed, struct scene *next);
/* Notices the end of sampling, or its failure. A signal that ends it may come to either thread. */
MUST_CHECK struct error *live_feed_check(struct live_feed *feed, bool *was_signalled);
/* Whether to advance soon even if the bell is silent. */
bool live_feed_is_naming(const struct live_feed *feed);
/* Whether sampling has ended, and its last scene has been handed out. */
bool live_feed_is_spent(const struct live_feed *feed);
/* What naming is held up by, or "". */
void live_feed_describe_delay(const struct live_feed *feed, char *text, size_t size);
/* Ends the recording's thread, and returns what that failed with. */
MUST_CHECK struct error *live_feed_stop(struct live_feed *feed);
/* As job_settle, for the namers. */
bool live_feed_settle(struct live_feed *feed);
/* After that, and after the session has gone. */
void live_feed_clear(struct live_feed *feed);
