/* What ncurses is given to show: a heading, the tabs, a screen, and a line at the foot. */
#pragma once

#include "cli/top/screen.h"

struct frame_texts {
	const char *title, *state; /* at the left and the right of the heading */
	const char *foot;
	bool is_prompt, is_alert; /* the foot is */
};

/* Once the display is open. */
void drawing_start(void);
struct terminal drawing_look(void);
/* The lines that a screen has. */
size_t drawing_height(void);
void drawing_show(const struct screen *screen, const struct frame_texts *texts);
/* The next drawing trusts nothing that is there. */
void drawing_wipe(void);
