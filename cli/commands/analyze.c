#include <sys/stat.h>

#include "analyzer/names/analysis.h"
#include "cli/message.h"
#include "schema/capture.h"

static struct error *analyze(const struct arguments *arguments)
{
	struct analysis_options options = { .symfs = arguments_value(arguments, "symfs", NULL) };
	struct stat status;
	if (options.symfs && (stat(options.symfs, &status) || !S_ISDIR(status.st_mode)))
		return error_new("--symfs %s: no such folder", options.symfs);
	AUTO_FREE const char **wrappers = NULL;
	TRY(arguments_values(arguments, "wrapper", &wrappers, &options.wrapper_count));
	options.wrappers = wrappers;

	AUTO(db_close) struct db *db = NULL;
	TRY(capture_open(arguments_value(arguments, "input", DEFAULT_CAPTURE), CAPTURE_UPDATE,
			 &db));
	CLEANUP(notes_clear) struct notes notes = { 0 };
	size_t shown = 0;
	TRY(capture_upgrade(db, &notes));
	message_notes(&notes, &shown);
	TRY(analysis_repeat(db, &options, arguments_has(arguments, "force"), &notes));
	message_notes(&notes, &shown);
	return NULL;
}

static int run(const struct arguments *arguments)
{
	return message_failure(arguments, analyze(arguments));
}

const struct command command_analyze = {
	.name = "analyze",
	.summary = "Name a capture's code and data again, once the symbols are at hand",
	.usage = "[-i FILE] [--symfs DIR] [--wrapper NAME]... [--force]",
	.details =
		"`record` and `import` end by doing this. Run it again after installing debug\n"
		"information, or to look through more allocator wrappers. Only files that are\n"
		"the recorded builds are used. With DEBUGINFOD_URLS set, what is missing is\n"
		"fetched from those servers. A capture of an older format is upgraded in place,\n"
		"which needs no binaries.",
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
			{ "force", 0, NULL,
			  "replace the names even if a file that gave them has gone" },
			{ 0 },
		},
	.run = run,
};
