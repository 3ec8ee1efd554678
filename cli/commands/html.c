#include "analyzer/names/analysis.h"
#include "analyzer/present/page/page.h"
#include "base/text.h"
#include "cli/filter_options.h"
#include "cli/message.h"
#include "cli/output_file.h"

static struct error *write_page(const struct arguments *arguments, const struct filter *filter,
				const char *path)
{
	const char *input = arguments_value(arguments, "input", DEFAULT_CAPTURE);
	struct page_request request = {
		.filter = *filter,
		.metric = arguments_value(arguments, "metric", NULL),
		.symfs = arguments_value(arguments, "symfs", NULL),
		.input = arguments_value(arguments, "input", NULL),
	};
	TRY(analysis_check_symfs(request.symfs));
	AUTO(db_close) struct db *db = NULL;
	TRY(analysis_open_with(input, request.symfs, NULL, &db));
	AUTO_OUTPUT_FILE struct output_file file = { 0 };
	TRY(output_file_open(&file, path, input));
	TRY(page_write(db, &request, file.stream));
	TRY(output_file_commit(&file));
	if (!text_equal(path, "-"))
		message_print("wrote %s", path);
	return NULL;
}

static int run(const struct arguments *arguments)
{
	const char *path = arguments_value(arguments, "output", NULL);
	if (!path)
		return message_usage(arguments, error_new("name the page to write, with -o PAGE"));
	struct filter filter;
	struct error *error = filter_from_options(arguments, &filter);
	if (error)
		return message_usage(arguments, error);
	return message_failure(arguments, write_page(arguments, &filter, path));
}

const struct command command_html = {
	.name = "html",
	.summary = "Write one self-contained page with findings, heat maps and layouts",
	.usage = "[-i FILE] -o PAGE [OPTION...]",
	.details = "The page opens offline, loads nothing, and stays under 5 MB. It holds names,\n"
		   "paths, the command line and the source of the hottest functions, so only you\n"
		   "can read it at first.",
	.examples = "loadstone html -o profile.html\n"
		    "loadstone html -i all.db --capture 3 -o rank3.html",
	.options =
		(const struct option_spec[]){
			OPTION_INPUT,
			{ "output", 'o', "PAGE", "the file to write, or - for standard output" },
			{ "symfs", 0, "DIR", "look for binaries and source under DIR too" },
			OPTIONS_FILTER,
			{ 0 },
		},
	.run = run,
};
