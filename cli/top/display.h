/* The user's terminal, which ncurses takes over and gives back, and its keys. */
#pragma once

#include "base/error.h"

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

/* Before any thread, and before a program is launched: says why there can be no display. */
MUST_CHECK struct error *display_check(void);
/* From now on even a crash gives the terminal back as it was. */
MUST_CHECK struct error *display_open(void);
void display_close(void);
/* Where keys come from. */
int display_fd(void);
/* Never waits. */
int display_read_key(void);
