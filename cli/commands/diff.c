#include "analyzer/present/diff/diff.h"

#include "analyzer/names/analysis.h"
#include "base/text.h"
#include "cli/filter_options.h"
#include "cli/message.h"
#include "cli/render/render.h"

enum {
	STATUS_GATE_TRIPPED = 3
};

struct diff_request {
	struct diff_options options;
	struct filter filter;
	enum format format;
	uint64_t top; /* 0 if not given */
};

/* A fraction, from a number that may end in a percent sign; -1 if the option was not given. */
static struct error *read_percent(const struct arguments *arguments, const char *name,
				  double *fraction)
{
	const char *text = arguments_value(arguments, name, NULL);
	*fraction = -1;
	if (!text)
		return NULL;
	char *end;
	*fraction = strtod(text, &end) / 100;
	if (end == text || (*end && !text_equal(end, "%")) || !(*fraction >= 0 && *fraction < 1e12))
		return error_new("--%s takes a percentage, such as 10 or 2.5, not '%s'", name,
				 text);
	return NULL;
}

static struct error *read_level(const struct arguments *arguments, enum level *level)
{
	const char *name = arguments_value(arguments, "by", diff_level_names[LEVEL_OBJECT]);
	for (*level = 0; *level < LEVEL_COUNT; ++*level)
		if (text_equal(name, diff_level_names[*level]))
			return NULL;
	return error_new("--by takes object, type or field, not '%s'", name);
}

static struct error *read_request(const struct arguments *arguments, struct diff_request *request)
{
	if (arguments->operand_count != SIDE_COUNT)
		return error_new("name two captures: the one before, then the one after");
	TRY(read_level(arguments, &request->options.main_level));
	TRY(read_percent(arguments, "fail-above", &request->options.gate));
	TRY(read_percent(arguments, "noise", &request->options.drift));
	TRY(render_top(arguments, &request->top));
	TRY(render_format(arguments, &request->format));
	return filter_from_options(arguments, &request->filter);
}

static struct error *print_diff(const struct arguments *arguments,
				const struct diff_request *request, struct notes *tripped)
{
	const char *metric = arguments_value(arguments, "metric", NULL);
	AUTO(db_close) struct db *before_db = NULL, *after_db = NULL;
	TRY(analysis_open(arguments->operands[BEFORE], &before_db));
	TRY(analysis_open(arguments->operands[AFTER], &after_db));
	AUTO(report_close) struct report *before = NULL, *after = NULL;
	TRY(report_open(before_db, &request->filter, metric, &before));
	TRY(report_open(after_db, &request->filter, metric, &after));
	AUTO_DOCUMENT struct document document = { 0 };
	TRY(diff_build((struct report *[]){ before, after }, &request->options, &document,
		       tripped));
	if (request->top)
		document_keep_top(&document, request->top);
	return render_document(stdout, request->format, &document);
}

static int run_diff(const struct arguments *arguments)
{
	struct diff_request request = { 0 };
	struct error *error = read_request(arguments, &request);
	if (error)
		return message_usage(arguments, error);
	CLEANUP(notes_clear) struct notes tripped = { 0 };
	if ((error = print_diff(arguments, &request, &tripped)))
		return message_failure(arguments, error);
	fflush(stdout);
	VEC_FOREACH(line, &tripped.lines)
		message_error("%s", *line);
	return tripped.lines.count ? STATUS_GATE_TRIPPED : STATUS_OK;
}

const struct command command_diff = {
	.name = "diff",
	.summary = "Compare two captures by object, type and field",
	.usage = "BEFORE AFTER [OPTION...]",
	.details =
		"Objects are paired across rebuilds. A change that sampling error and run-to-run\n"
		"variation explain is marked ~, and never trips --fail-above.",
	.examples = "loadstone diff before.db after.db\n"
		    "loadstone diff main.db branch.db --fail-above 50\n"
		    "loadstone diff before.db after.db --by field --format csv",
	.options =
		(const struct option_spec[]){
			OPTION_FORMAT,
			{ "fail-above", 0, "PERCENT",
			  "exit with 3 if the total or a row grew by more" },
			{ "noise", 0, "PERCENT", "variation between runs (default: 2, 30 or 100)" },
			{ "by", 0, "WHAT", "the main table: object (default), type or field" },
			OPTION_TOP,
			OPTIONS_FILTER,
			{ 0 },
		},
	.most_operands = SIDE_COUNT,
	.pages = true,
	.run = run_diff,
};
