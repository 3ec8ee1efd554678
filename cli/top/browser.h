/*
 * The loop of `loadstone top`, in the main thread. It never waits for anything but events: reports
 * and names are made by jobs, which ring its bell when they are done.
 */
#pragma once

#include "cli/top/program_output.h"
#include "cli/top/screen.h"

enum prompt {
	PROMPT_NONE,
	PROMPT_SEARCH,
	PROMPT_SAVE,
};

struct browser {
	/* These are set by the caller, and the rest is zeroed. */
	const char *title;
	struct report_terms terms;
	int bell;
	struct scene scene;		/* a file's; else the feed supplies them */
	struct live_feed *feed;		/* NULL for a file */
	struct program_output *program; /* NULL unless one was launched */
	char path[TYPED_BYTES];		/* to save in */

	struct screen *screen, *output_screen; /* the second is NULL unless it is on top */
	uint64_t scene_number, shown_output_bytes;
	struct scene next;

	/* One job at a time reads the scene: it finds an answer, or saves. */
	struct job reader;
	struct question question;
	uint64_t asked_serial;
	struct answer *answer;
	char saving_path[TYPED_BYTES];
	char *saved; /* what to tell of that */

	enum prompt prompt;
	char message[2 * TYPED_BYTES]; /* at the foot, until the next key */
	bool path_is_offer;	       /* nothing has been typed yet */
	bool wants_pause, is_paused, wants_save, is_saving, must_quit;
};

/* Until the user quits, a signal comes or the recording fails. */
MUST_CHECK struct error *browser_run(struct browser *browser);
/* As job_settle, but it waits for a save. */
bool browser_settle(struct browser *browser);
void browser_clear(struct browser *browser);
