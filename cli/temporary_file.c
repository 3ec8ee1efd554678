#include "cli/temporary_file.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/number.h"

static const int ending_signals[] = { SIGHUP, SIGINT, SIGTERM, SIGPIPE };
static char temporary_path[PATH_MAX];

void temporary_file_remove(void)
{
	if (*temporary_path)
		unlink(temporary_path);
}

static void remove_and_end(int number)
{
	temporary_file_remove();
	raise(number);
}

void temporary_file_hold_signals(int how)
{
	sigset_t set;
	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
		sigaddset(&set, ending_signals[i]);
	pthread_sigmask(how, &set, NULL);
}

void temporary_file_guard(const char *path)
{
	snprintf(temporary_path, sizeof(temporary_path), "%s", path);
	struct sigaction action = { .sa_handler = remove_and_end, .sa_flags = SA_RESETHAND };
	for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
		struct sigaction before;
		if (!sigaction(ending_signals[i], NULL, &before) && before.sa_handler != SIG_IGN)
			sigaction(ending_signals[i], &action, NULL);
	}
}
