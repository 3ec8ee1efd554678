#include "cli/bulk_output.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>

#include "base/number.h"

static const int ending_signals[] = { SIGHUP, SIGINT, SIGTERM, SIGPIPE };
static char temporary_path[PATH_MAX];

static void remove_and_end(int number)
{
	unlink(temporary_path);
	raise(number);
}

static void hold_signals(int how)
{
	sigset_t set;
	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
		sigaddset(&set, ending_signals[i]);
	pthread_sigmask(how, &set, NULL);
}

static void remove_on_signal(const char *path)
{
	snprintf(temporary_path, sizeof(temporary_path), "%s", path);
	struct sigaction action = { .sa_handler = remove_and_end, .sa_flags = SA_RESETHAND };
	for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
		struct sigaction before;
		if (!sigaction(ending_signals[i], NULL, &before) && before.sa_handler != SIG_IGN)
			sigaction(ending_signals[i], &action, NULL);
	}
}

struct error *bulk_output_create(const char *path, struct output **output)
{
	signal(SIGXFSZ, SIG_IGN); /* the write fails instead, and is reported */
	hold_signals(SIG_BLOCK);
	struct error *error = output_create(path, OUTPUT_BULK, output);
	if (!error)
		remove_on_signal(sqlite3_db_filename(output_db(*output)->handle, "main"));
	hold_signals(SIG_UNBLOCK);
	return error;
}

struct error *bulk_output_commit(struct output *output)
{
	/* Between its two renames there is no file at the path. */
	hold_signals(SIG_BLOCK);
	struct error *error = output_commit(output);
	hold_signals(SIG_UNBLOCK);
	return error;
}
