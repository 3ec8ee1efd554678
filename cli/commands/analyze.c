#include <errno.h>

#include "analyzer/names/analysis.h"
#include "cli/message.h"
#include "cli/stoppable.h"
#include "schema/capture.h"

struct analyze_request {
	const char *path;
	struct analysis_options options;
	bool force;
};

static struct error *name_capture(void *context)
{
	const struct analyze_request *request = context;
	AUTO(db_close) struct db *db = NULL;
	TRY(capture_open(request->path, CAPTURE_UPDATE, &db));
	CLEANUP(notes_clear) struct notes notes = { 0 };
	size_t shown = 0;
	TRY(capture_upgrade(db, &notes));
	message_notes(&notes, &shown);
	stoppable_until_commit(db);
	TRY(analysis_repeat(db, &request->options, request->force, &notes));
	message_notes(&notes, &shown);
	return NULL;
}

static struct error *analyze(const struct arguments *arguments)
{
	struct analyze_request request = {
		arguments_value(arguments, "input", DEFAULT_CAPTURE),
		{ .symfs = arguments_value(arguments, "symfs", NULL),
		  .reads_all_debug_info = arguments_has(arguments, "read-debug-info") },
		arguments_has(arguments, "force"),
	};
	TRY(analysis_check_symfs(request.options.symfs));
	AUTO_FREE const char **wrappers = NULL;
	TRY(arguments_values(arguments, "wrapper", &wrappers, &request.options.wrapper_count));
	request.options.wrappers = wrappers;

	bool was_stopped;
	struct error *error = stoppable_run(name_capture, &request, &was_stopped);
	if (error && error->code == ECHILD)
		return error_first(error, capture_recover(request.path));
	if (!was_stopped)
		return error;
	TRY(capture_recover(request.path));
	message_print("naming was stopped, and %s is whole, with the names that it had; "
		      "`loadstone analyze` starts again",
		      request.path);
	return NULL;
}

static int run(const struct arguments *arguments)
{
	int status = message_failure(arguments, analyze(arguments));
	stoppable_obey_signal();
	return status;
}

const struct command command_analyze = {
	.name = "analyze",
	.summary = "Name a capture's code and data, once the symbols are at hand",
	.usage = "[-i FILE] [--symfs DIR] [--wrapper NAME]... [--read-debug-info] [--force]",
	.details =
		"`record` and `import` end by doing this, unless they are given --no-analyze.\n"
		"Run it again after installing debug information, or to look through other\n"
		"allocator wrappers. Only files that are the recorded builds are used. With\n"
		"DEBUGINFOD_URLS set, what is missing is fetched from those servers. Ctrl-C\n"
		"leaves the capture with the names that it had. A capture of an older format is\n"
		"upgraded in place, which needs no binaries.\n"
		"\n"
		"Debug information of 100 MiB or more, and that of libc and its like, is read\n"
		"only if enough samples need it. --read-debug-info reads it all.",
	.examples = "loadstone analyze\n"
		    "loadstone analyze -i server.db --symfs ./sysroot\n"
		    "loadstone analyze --wrapper pool_get --wrapper grow_array",
	.options =
		(const struct option_spec[]){
			OPTION_INPUT,
			{ "symfs", 0, "DIR", "look for binaries and debug files under DIR first" },
			{ "wrapper", 0, "NAME",
			  "name heap blocks by this function's callers (repeatable)",
			  .repeatable = true },
			OPTION_READ_DEBUG_INFO,
			{ "force", 0, NULL,
			  "replace the names even if a file that gave them has gone" },
			{ 0 },
		},
	.run = run,
};
