/* Where the user is: a view of something, with a cursor, on top of the screens that led there. */
#pragma once

#include "cli/top/answer.h"
#include "cli/top/canvas.h"

struct screen {
	struct screen *outer;	  /* NULL for the first */
	char *name;		  /* what it adds to the outer one's focus, or NULL */
	struct question question; /* without a view, its answer is not a report */
	uint64_t serial;	  /* is another whenever the question is */
	uint64_t answered_serial, answered_scene;
	struct answer *answer; /* NULL until the first comes */
	struct arrangement arrangement;
	struct canvas canvas;
	size_t cursor;	      /* a mark of the canvas, if that has any */
	bool was_moved;	      /* else the cursor is on the hottest row */
	size_t first_line;    /* that is visible */
	struct terminal look; /* as it was last painted */
	size_t height;
};

/* The views in the order of their tabs. NULL after the last. */
const struct view *screen_tab(size_t index);

/* Puts a new screen on top, with the focus of the present one. `view` and `name` may be NULL. */
MUST_CHECK struct error *screen_push(struct screen **screen, const struct view *view,
				     const char *name);
/* Leaves NULL after the first screen. */
void screen_pop(struct screen **screen);
/* Goes into the row under the cursor, or on to the next view of the same thing. */
MUST_CHECK struct error *screen_enter(struct screen **screen);
/* The view that this would open, or what else it would show. NULL if it would do nothing. */
const char *screen_describe_entry(const struct screen *screen);
void screen_turn_tab(struct screen *screen, int step);
void screen_toggle_assembly(struct screen *screen);

/* The row under the cursor, or NULL. */
static inline const struct row_mark *screen_row(const struct screen *screen)
{
	const struct row_marks *marks = &screen->canvas.marks;
	return screen->cursor < marks->list.count ? &marks->list.items[screen->cursor] : NULL;
}
