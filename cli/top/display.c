#include "cli/top/display.h"

#include <curses.h>
#include <locale.h>
#include <signal.h>
#include <stdint.h>
#include <term.h>

#include "base/cleanup.h"
#include "base/number.h"

enum {
	ESCAPE_DELAY_MS = 25
};

static const int crashes[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT };
static struct sigaction crash_actions[COUNT_OF(crashes)];
static SCREEN *curses;
static FILE *keyboard;

struct error *display_check(void)
{
	if (!isatty(STDOUT_FILENO))
		return error_new(
			"top needs a terminal, and its output is not one; for a file or a pipe, use 'loadstone record' and 'loadstone report'");
	/* Stdin may be meant for the program. */
	const char *path = isatty(STDIN_FILENO) ? NULL : ttyname(STDOUT_FILENO);
	if (!(keyboard = path ? fopen(path, "re") : stdin) || !isatty(fileno(keyboard)))
		return error_new(
			"top needs a terminal to read keys from, and its input is not one");
	setlocale(LC_CTYPE, "");
	int problem;
	bool is_known = setupterm(NULL, STDOUT_FILENO, &problem) == OK;
	bool can_draw = is_known && cursor_address;
	if (is_known)
		del_curterm(cur_term);
	if (!can_draw)
		return error_new(
			"top cannot draw on a terminal of type '%s'; set TERM to one such as xterm, or use 'loadstone report'",
			getenv("TERM") ?: "");
	return NULL;
}

static void restore_crash_actions(void)
{
	for (size_t i = 0; i < COUNT_OF(crashes); i++)
		sigaction(crashes[i], &crash_actions[i], NULL);
}

/* On return the faulting instruction runs again, and abort() raises its signal again. */
static void give_back_and_crash(int number, siginfo_t *info, void *context)
{
	(void)context;
	endwin(); /* NOLINT(bugprone-signal-handler): as ncurses' own handlers do */
	restore_crash_actions();
	if (info->si_code <= 0)
		raise(number);
}

struct error *display_open(void)
{
	/* With these set, ncurses would ignore the real size and every change of it. */
	unsetenv("LINES");
	unsetenv("COLUMNS");
	if (!(curses = newterm(NULL, stdout, keyboard)))
		return error_new("cannot set up the terminal");
	struct sigaction action = { .sa_sigaction = give_back_and_crash, .sa_flags = SA_SIGINFO };
	for (size_t i = 0; i < COUNT_OF(crashes); i++)
		sigaction(crashes[i], &action, &crash_actions[i]);
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	return NULL;
}

void display_close(void)
{
	if (!curses)
		return;
	endwin();
	restore_crash_actions();
	delscreen(TAKE(curses));
}

int display_fd(void)
{
	return fileno(keyboard);
}

int display_read_key(void)
{
	static const int names[][2] = {
		{ ERR, PRESSED_NOTHING },
		{ KEY_ENTER, PRESSED_ENTER },
		{ KEY_BACKSPACE, PRESSED_BACKSPACE },
		{ '\b', PRESSED_BACKSPACE },
		{ KEY_UP, PRESSED_UP },
		{ KEY_DOWN, PRESSED_DOWN },
		{ KEY_LEFT, PRESSED_LEFT },
		{ KEY_RIGHT, PRESSED_RIGHT },
		{ KEY_PPAGE, PRESSED_PAGE_UP },
		{ KEY_NPAGE, PRESSED_PAGE_DOWN },
		{ KEY_HOME, PRESSED_HOME },
		{ KEY_END, PRESSED_END },
		{ KEY_BTAB, PRESSED_BACK_TAB },
		{ KEY_F(1), PRESSED_F1 },
	};
	int key = getch();
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (key == names[i][0])
			return names[i][1];
	return key > UINT8_MAX ? PRESSED_OTHER : key;
}
