#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/filter_options.h"
#include "cli/message.h"
#include "cli/top/keys.h"

enum {
	DEFAULT_DELAY_SECONDS = 2,
	LONGEST_DELAY_SECONDS = 4,
	DEFAULT_WINDOW_SECONDS = 6,
	LEAST_MS = 100,
	MOST_SECONDS = 3600,
};

/* With -i these choose among the samples, and else what is sampled. */
#define SHARED_OPTIONS "pid tid cpu"
#define FILE_OPTIONS "input time capture"

static const struct option_spec options[] = {
	{ "input", 'i', "FILE", "browse this capture instead of sampling" },
	{ "delay", 'd', "TIME", "refresh this often (default 2s; 4s if that is costly)" },
	{ "window", 0, "TIME", "show the samples of so long a time (default 6s)" },
	{ "output", 'o', "FILE", "where the key w offers to save (default " DEFAULT_CAPTURE ")" },
	OPTIONS_SAMPLING,
	OPTIONS_OTHER_FILTERS,
	{ "symfs", 0, "DIR", "look here for binaries and source" },
	{ 0 },
};

static struct error *read_time(const struct arguments *arguments, const char *name,
			       uint64_t default_seconds, uint64_t *time_ns)
{
	const char *text = arguments_value(arguments, name, NULL);
	int64_t given_ns = (int64_t)(default_seconds * NS_PER_SECOND);
	if (text && (!quantity_duration(text, strlen(text), &given_ns) ||
		     given_ns < LEAST_MS * (int64_t)NS_PER_MS ||
		     given_ns > MOST_SECONDS * (int64_t)NS_PER_SECOND))
		return error_new(
			"--%s takes seconds or a time such as 500ms, from %dms to 1h, not '%s'",
			name, LEAST_MS, text);
	*time_ns = (uint64_t)given_ns;
	return NULL;
}

static bool is_listed(const char *names, const struct option_spec *spec)
{
	return text_lists(names, spec->name, strlen(spec->name));
}

static struct error *refuse_misfits(const struct arguments *arguments, bool has_file)
{
	if (has_file && arguments->operand_count)
		return error_new("give either -i or a command, not both");
	VEC_FOREACH(option, &arguments->options) {
		const struct option_spec *spec = option->spec;
		bool is_live =
			is_listed("delay window output", spec) ||
			(record_options_have(spec->name) && !is_listed(SHARED_OPTIONS, spec));
		if (has_file && is_live)
			return error_new(
				"--%s is for sampling, and -i reads a capture; leave one out",
				spec->name);
		if (!has_file && is_listed(FILE_OPTIONS, spec))
			return error_new("--%s needs a capture; name one with -i", spec->name);
	}
	return NULL;
}

static struct error *read_live(const struct arguments *arguments, struct record_request *request,
			       struct browser *browser)
{
	if (!arguments->options.count && !arguments->operand_count)
		return error_new(
			"give a process with -p, a command after --, another target such as -a, or a capture with -i");
	TRY(record_request_read(arguments, request));
	struct window_options *window = &request->session.window;
	TRY(read_time(arguments, "delay", DEFAULT_DELAY_SECONDS, &window->interval_ns));
	window->longest_interval_ns = arguments_has(arguments, "delay")
					      ? window->interval_ns
					      : LONGEST_DELAY_SECONDS * NS_PER_SECOND;
	TRY(read_time(arguments, "window", DEFAULT_WINDOW_SECONDS, &window->length_ns));
	const char *path = arguments_value(arguments, "output", DEFAULT_CAPTURE);
	if (strlen(path) >= sizeof(browser->path))
		return error_new("--output takes at most %zu bytes", sizeof(browser->path) - 1);
	memcpy(browser->path, path, strlen(path) + 1);
	return NULL;
}

static struct error *read_request(const struct arguments *arguments, struct record_request *request,
				  struct browser *browser)
{
	struct report_terms *terms = &browser->terms;
	*terms = (struct report_terms){ .metric = arguments_value(arguments, "metric", NULL),
					.symfs = arguments_value(arguments, "symfs", NULL),
					.input = arguments_value(arguments, "input", NULL) };
	TRY(analysis_check_symfs(terms->symfs));
	request->analysis.symfs = terms->symfs;
	TRY(refuse_misfits(arguments, terms->input));
	if (!terms->input)
		TRY(read_live(arguments, request, browser));
	TRY(filter_from_options(arguments, &terms->filter));
	if (!terms->input)
		terms->filter.pids = terms->filter.tids = terms->filter.cpus = NULL;
	return NULL;
}

/* Nothing can interrupt libdwarf or a download, and nothing is left that needs their results. */
static _Noreturn void leave_jobs_behind(int status)
{
	fflush(NULL);
	_exit(status);
}

static struct error *open_file(struct browser *browser)
{
	const struct report_terms *terms = &browser->terms;
	browser->title = terms->input;
	TRY(analysis_open_with(terms->input, terms->symfs, NULL, &browser->scene.db));
	/* A metric that it lacks would spoil every screen. */
	AUTO(report_close) struct report *report = NULL;
	return report_open(browser->scene.db, NULL, terms->metric, &report);
}

static int browse_file(const struct arguments *arguments, struct browser *browser)
{
	struct error *error = open_file(browser) ?: browser_run(browser);
	int status = message_failure(arguments, error);
	if (!browser_settle(browser))
		leave_jobs_behind(status);
	return status;
}

static struct error *watch(struct session *session, struct browser *browser)
{
	TRY(session_start(session));
	if (browser->program)
		TRY(program_output_start(browser->program, browser->bell));
	TRY(live_feed_start(browser->feed, session));
	struct error *error = browser_run(browser);
	return error_first(error, live_feed_stop(browser->feed));
}

/* The status of a program that ended by itself; else 0. */
static int end_program(struct session *session, const struct session_options *sampling,
		       struct program_output *output)
{
	if (output)
		program_output_release(output);
	if (session_end_program(session))
		message_print("waiting for %s to end", sampling->command[0]);
	int status = session_wait(session);
	return session_ending(session).was_stopped ? 0 : status;
}

static int browse_live(const struct arguments *arguments, struct record_request *request,
		       struct browser *browser)
{
	struct session_options *sampling = &request->session;
	AUTO(program_output_close) struct program_output *output = NULL;
	struct error *error = sampling->command ? program_output_open(&output) : NULL;
	sampling->streams = output ? output->streams : NULL;
	CLEANUP(live_feed_clear) struct live_feed feed;
	live_feed_init(&feed, request, browser->bell);
	AUTO(session_free) struct session *session = NULL;
	if ((error = error ?: session_create(sampling, &session)))
		return message_failure(arguments, error);
	browser->title = sampling->target.phrase ?: text_basename(sampling->command[0]);
	browser->feed = &feed;
	browser->program = output;
	int failure = message_failure(arguments, watch(session, browser));
	bool is_settled = browser_settle(browser) && live_feed_settle(&feed);
	int status = end_program(session, sampling, output);
	status = session_exec_status(session) ?: failure ?: status;
	if (is_settled)
		return status;
	if (output)
		program_output_close(output);
	leave_jobs_behind(status);
}

static int run(const struct arguments *arguments)
{
	CLEANUP(record_request_clear) struct record_request request = { 0 };
	CLEANUP(browser_clear) struct browser browser = { 0 };
	struct error *error = read_request(arguments, &request, &browser);
	if (error)
		return message_usage(arguments, error);
	AUTO_CLOSE int bell = browser.bell = eventfd(0, EFD_CLOEXEC);
	if ((error = bell < 0 ? error_errno(errno, "cannot start") : display_check()))
		return message_failure(arguments, error);
	return browser.terms.input ? browse_file(arguments, &browser)
				   : browse_live(arguments, &request, &browser);
}

const struct command command_top = {
	.name = "top",
	.summary = "Watch which data is hot as a program runs, or browse a capture",
	.usage = "[OPTION...] (-p PID | -a | ... | -- COMMAND... | -i FILE)",
	.details =
		"It takes the targets and sources of 'loadstone record', and shows the reports of\n"
		"the last seconds. Nothing is written unless you save. With -i, --pid, --tid and\n"
		"--cpu choose among the capture's samples.\n",
	.explain = keys_explain,
	.examples = "loadstone top -p 4242\n"
		    "loadstone top --window 1m -- ./server --port 8080\n"
		    "loadstone top -a --kernel\n"
		    "loadstone top -i loadstone.db\n",
	.options = options,
	.runs_program = true,
	.run = run,
};
