#include "cli/bulk_output.h"

#include <signal.h>

#include "cli/temporary_file.h"

struct error *bulk_output_create(const char *path, struct output **output)
{
	signal(SIGXFSZ, SIG_IGN); /* the write fails instead, and is reported */
	temporary_file_hold_signals(SIG_BLOCK);
	struct error *error = output_create(path, OUTPUT_BULK, output);
	if (!error)
		temporary_file_guard(sqlite3_db_filename(output_db(*output)->handle, "main"));
	temporary_file_hold_signals(SIG_UNBLOCK);
	return error;
}

struct error *bulk_output_commit(struct output *output)
{
	/* Between its two renames there is no file at the path. Naming may hold some already. */
	sigset_t before;
	pthread_sigmask(SIG_BLOCK, NULL, &before);
	temporary_file_hold_signals(SIG_BLOCK);
	struct error *error = output_commit(output);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error;
}
