/* The user's terminal, through ncurses: a heading, the tabs, a screen and a line at the foot. */
#pragma once

#include "cli/top/screen.h"

/* Beside the bytes of characters, which come one by one. */
enum named_key {
	PRESSED_NOTHING = -1,
	PRESSED_ENTER = '\n',
	PRESSED_TAB = '\t',
	PRESSED_CTRL_L = 12,
	PRESSED_CTRL_U = 21,
	PRESSED_ESCAPE = 27,
	PRESSED_BACKSPACE = 127,
	PRESSED_UP = 256,
	PRESSED_DOWN,
	PRESSED_LEFT,
	PRESSED_RIGHT,
	PRESSED_PAGE_UP,
	PRESSED_PAGE_DOWN,
	PRESSED_HOME,
	PRESSED_END,
	PRESSED_BACK_TAB,
	PRESSED_F1,
	PRESSED_OTHER, /* or the size has changed */
};

struct frame_texts {
	const char *title, *state; /* at the left and the right of the heading */
	const char *foot;
	bool is_prompt, is_alert; /* the foot is */
};

/* Before any thread, and before a program is launched: says why there can be no display. */
MUST_CHECK struct error *display_check(void);
/* From now on even a crash gives the terminal back as it was. */
MUST_CHECK struct error *display_open(void);
void display_close(void);
/* Where keys come from. */
int display_fd(void);
/* Never waits. */
int display_read_key(void);

struct terminal display_look(void);
/* The lines that a screen has. */
size_t display_height(void);
void display_draw(const struct screen *screen, const struct frame_texts *texts);
/* The next drawing trusts nothing that is there. */
void display_wipe(void);
