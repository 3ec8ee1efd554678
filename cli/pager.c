#include "cli/pager.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/number.h"
#include "base/text.h"

#define SHELL "/bin/sh"
#define DEFAULT_PAGER "if command -v less >/dev/null; then less; else command -p cat; fi"
/*
 * The trap keeps the shell, and so us, waiting while the pager handles Ctrl-C itself. A pager that
 * cannot be run has read nothing, so cat still has all the output to show.
 */
#define RUN_PAGER "trap : INT QUIT; eval \"$1\"; case $? in 126 | 127) command -p cat; esac"

static const int ending_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
static pid_t pager_pid;
static int terminal_fd = -1; /* what stdout was */

static _Noreturn void become_pager(const char *pager, int input)
{
	struct pollfd output = { input, POLLIN };
	if (poll(&output, 1, -1) > 0 && !(output.revents & POLLIN))
		_exit(0);
	/* Leave at once if it all fits, show colours, and leave the text on the screen. */
	setenv("LESS", "FRX", false);
	if (dup2(input, STDIN_FILENO) >= 0)
		execl(SHELL, "sh", "-c", RUN_PAGER, "loadstone", pager, NULL);
	_exit(1);
}

static void wait_for_pager(void)
{
	/* This closes the pipe, which tells the pager that there is no more. */
	if (dup2(terminal_fd, STDOUT_FILENO) < 0)
		close(STDOUT_FILENO);
	waitpid(pager_pid, NULL, 0);
}

/* If we ended first, the user's shell and the pager would both read the terminal. */
static void wait_and_end(int number)
{
	wait_for_pager();
	signal(number, SIG_DFL);
	raise(number);
}

static void handle_signals(void)
{
	for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
		if (signal(ending_signals[i], wait_and_end) == SIG_IGN)
			signal(ending_signals[i], SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
}

void pager_start(void)
{
	const char *pager = getenv("LOADSTONE_PAGER") ?: getenv("PAGER") ?: DEFAULT_PAGER;
	int ends[2];
	if (!isatty(STDOUT_FILENO) || !pager[strspn(pager, " ")] || text_equal(pager, "cat") ||
	    access(SHELL, X_OK) || pipe2(ends, O_CLOEXEC))
		return;
	AUTO_CLOSE int reader = ends[0], writer = ends[1];
	AUTO_CLOSE int terminal = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	pid_t pid = terminal < 0 ? -1 : fork();
	if (!pid) {
		close(writer);
		become_pager(pager, reader);
	}
	if (pid < 0 || dup2(writer, STDOUT_FILENO) < 0)
		return;
	pager_pid = pid;
	terminal_fd = TAKE_OR(terminal, -1);
	handle_signals();
	setvbuf(stdout, NULL, _IOLBF, 0);
	static char waiting_messages[1 << 16];
	if (isatty(STDERR_FILENO))
		setvbuf(stderr, waiting_messages, _IOFBF, sizeof(waiting_messages));
}

int pager_destination(FILE *out)
{
	return pager_pid && out == stdout ? terminal_fd : fileno(out);
}

bool pager_was_quit(void)
{
	return pager_pid && ferror(stdout);
}

void pager_finish(void)
{
	if (!pager_pid)
		return;
	fflush(stdout);
	clearerr(stdout);
	/* Our work is done, so a Ctrl-C can only be meant for the pager. */
	signal(SIGINT, SIG_IGN);
	wait_for_pager();
	pager_pid = 0;
	fflush(stderr);
}
