#include <inttypes.h>
#include <signal.h>

#include "analyzer/names/analysis.h"
#include "base/clock.h"
#include "base/cursor.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/message.h"
#include "cli/output_path.h"
#include "collector/session/session.h"

enum {
	DEFAULT_STACK_BYTES = 32 << 10, /* perf's 8 KiB cut many of an interpreter's stacks short */
	MOST_RING_PAGES = 1 << 18,
	SHELL_SIGNAL_BASE = 128, /* a shell's status for a child that a signal ended, less that */
	MOST_SECONDS = 365 * 24 * 3600,
	STATUS_INTERVAL_NS = 250 * NS_PER_MS,
};

struct record_request {
	struct session_options session;
	struct analysis_options analysis;
	struct notes notes;
	size_t notes_shown;
	char *output;
	const char **events, **wrappers;
};

static void request_clear(struct record_request *request)
{
	notes_clear(&request->notes);
	free(request->session.pids);
	free(request->output);
	free(request->events);
	free(request->wrappers);
}

static struct error *read_pids(const char *list, struct session_options *options)
{
	TRY_ALLOC(options->pids = calloc(strlen(list) + 1, sizeof(*options->pids)));
	for (const char *at = list;; at++) {
		struct cursor cursor = cursor_over(at, strcspn(at, ","));
		at += cursor_left(&cursor);
		uint64_t pid = cursor_number(&cursor, 0);
		if (cursor.failed || cursor_left(&cursor) || !pid || pid > INT32_MAX)
			return error_new(
				"--pid takes a whole number from 1 to %d, or several with commas, not '%s'",
				INT32_MAX, list);
		options->pids[options->pid_count++] = (pid_t)pid;
		if (!*at)
			return NULL;
	}
}

static struct error *read_target(const struct arguments *arguments, struct session_options *options)
{
	const char *pid = arguments_value(arguments, "pid", NULL);
	if (pid)
		TRY(read_pids(pid, options));
	options->command = arguments->operand_count ? arguments->operands : NULL;
	options->track_heap = !arguments_has(arguments, "no-heap");
	options->paused = arguments_has(arguments, "paused");
	if (!pid == !options->command)
		return error_new("give %s a command after -- or a process with -p",
				 pid ? "only one of" : "either");
	if (pid && options->paused)
		return error_new(
			"--paused needs a launched command: an attached one cannot mark its regions");
	return NULL;
}

static struct error *read_call_graph(const struct arguments *arguments, struct plan_request *events)
{
	const char *text = arguments_value(arguments, "call-graph", NULL);
	events->call_chains = text != NULL;
	if (!text || !*text || text_equal(text, "fp"))
		return NULL;
	struct cursor cursor = cursor_over(text, strlen(text));
	bool is_dwarf = cursor_accept(&cursor, "dwarf");
	uint64_t bytes =
		cursor_accept(&cursor, ",") ? cursor_number(&cursor, 0) : DEFAULT_STACK_BYTES;
	if (!is_dwarf || cursor.failed || cursor_left(&cursor) || !bytes ||
	    bytes > MOST_STACK_COPY_BYTES)
		return error_new(
			"--call-graph takes fp, dwarf, or dwarf,BYTES with 1 to %d bytes of stack, not '%s'",
			MOST_STACK_COPY_BYTES, text);
	events->stack_bytes = (uint32_t)align_up(bytes, sizeof(uint64_t));
	return NULL;
}

static struct error *read_events(const struct arguments *arguments, struct record_request *request)
{
	struct session_options *options = &request->session;
	struct plan_request *events = &options->events;
	events->source = arguments_value(arguments, "source", NULL);
	TRY(read_call_graph(arguments, events));
	TRY(arguments_values(arguments, "event", &request->events, &events->event_count));
	events->events = request->events;
	TRY(arguments_integer(arguments, "frequency", 1, NS_PER_SECOND, &events->frequency_hz));
	TRY(arguments_integer(arguments, "period", 1, INT64_MAX, &events->period));
	TRY(arguments_integer(arguments, "ldlat", 1, UINT16_MAX, &events->ldlat_cycles));
	if (events->frequency_hz && events->period)
		return error_new("give only one of -F and -c");
	VEC_FOREACH(option, &arguments->options) {
		if (text_equal(option->spec->name, "first-touch"))
			options->first_touch = FIRST_TOUCH_ON;
		if (text_equal(option->spec->name, "no-first-touch"))
			options->first_touch = FIRST_TOUCH_OFF;
		if (text_equal(option->spec->name, "watch") && TAKE_OR(events->watch, true))
			return error_new(
				"give --watch once: the processor can watch one variable of 32 bytes");
	}
	return events->watch
		       ? watch_spec_parse(arguments_value(arguments, "watch", ""), &options->watch)
		       : NULL;
}

static struct error *read_limits(const struct arguments *arguments, struct session_options *options)
{
	uint64_t pages = 0;
	double seconds = 0;
	TRY(arguments_integer(arguments, "mmap-pages", 1, MOST_RING_PAGES, &pages));
	TRY(arguments_real(arguments, "duration", 0.001, MOST_SECONDS, &seconds));
	TRY(arguments_integer(arguments, "stop-after", 1, INT64_MAX, &options->stop_after));
	options->duration_ns = (uint64_t)(seconds * NS_PER_SECOND);
	/* Rounded up, as perf does. */
	for (options->ring_pages = pages ? 1 : 0; options->ring_pages < pages;)
		options->ring_pages *= 2;
	return NULL;
}

static struct error *read_request(const struct arguments *arguments, struct record_request *request)
{
	TRY(read_target(arguments, &request->session));
	TRY(read_events(arguments, request));
	TRY(read_limits(arguments, &request->session));
	TRY(output_path_expand(arguments_value(arguments, "output", DEFAULT_CAPTURE),
			       &request->output));
	TRY(arguments_values(arguments, "wrapper", &request->wrappers,
			     &request->analysis.wrapper_count));
	request->analysis.wrappers = request->wrappers;
	request->session.output = request->output;
	request->session.notes = &request->notes;
	return NULL;
}

static struct error *sample_until_done(struct session *session, struct record_request *request)
{
	const struct pipeline_totals *totals = pipeline_totals(session_pipeline(session));
	const char *source = session_source(session)->name;
	message_notes(&request->notes, &request->notes_shown);
	if (!request->session.command)
		message_print("recording process %d%s (threads: %" PRIu64
			      ") with the %s source; Ctrl-C stops",
			      request->session.pids[0],
			      request->session.pid_count > 1 ? " and the others" : "",
			      totals->tasks, source);
	uint64_t start_ns = clock_monotonic_ns(), shown_ns = start_ns;
	for (bool done = false; !done;) {
		TRY(session_step(session, &done));
		uint64_t now_ns = clock_monotonic_ns();
		if (now_ns - shown_ns < STATUS_INTERVAL_NS)
			continue;
		shown_ns = now_ns;
		message_status("loadstone: %s, %.0f s, %" PRIu64 " samples, %" PRIu64
			       " threads, %" PRIu64 " lost",
			       source, (double)(now_ns - start_ns) / NS_PER_SECOND, totals->samples,
			       totals->tasks, totals->lost);
	}
	return NULL;
}

static struct error *analyse(struct session *session, struct record_request *request)
{
	AUTO_VEC open_modules modules = { 0 };
	TRY(pipeline_open_modules(session_pipeline(session), &modules));
	AUTO_VEC VEC(struct analysis_file) files = { 0 };
	VEC_FOREACH(module, &modules)
		TRY_ALLOC(vec_push(&files, (struct analysis_file){ module->id, module->fd }));
	struct analysis_options options = request->analysis;
	options.files = files.items;
	options.file_count = files.count;
	message_status("loadstone: naming the samples");
	struct error *error = analysis_run(session_db(session), &options);
	return error ? error_wrap(
			       error,
			       "the samples are stored, but naming them failed ('loadstone analyze' tries again)")
		     : NULL;
}

static void print_summary(const struct session *session, const char *output)
{
	enum {
		TOO_FEW_SAMPLES = 100
	};
	const struct pipeline_totals *totals = pipeline_totals(session_pipeline(session));
	const struct source *source = session_source(session);
	if (totals->samples < TOO_FEW_SAMPLES && !source->traits.counts_exactly)
		message_print(
			"too few samples to rank anything; run for longer, or sample faster (-F 10000)");
	message_print("wrote %s: %" PRIu64 " %s samples (%" PRIu64 " with an address), %" PRIu64
		      " thread%s, %" PRIu64 " lost",
		      output, totals->samples, source->name, totals->with_address, totals->tasks,
		      totals->tasks == 1 ? "" : "s", totals->lost);
}

static struct error *record(struct session *session, struct record_request *request)
{
	TRY(session_start(session));
	struct error *error = sample_until_done(session, request);
	if (!error)
		error = session_stop(session);
	if (error)
		return error_wrap(error, "recording stopped early; what was written can be read");
	error = analyse(session, request);
	TRY(error_first(error, session_commit(session)));
	message_notes(&request->notes, &request->notes_shown);
	print_summary(session, request->output);
	return NULL;
}

/* The others are sent on purpose, by a person, a supervisor or a reader that has had enough. */
static bool may_be_harm(int number)
{
	return number && number != SIGINT && number != SIGQUIT && number != SIGTERM &&
	       number != SIGHUP && number != SIGPIPE;
}

static bool is_crash(int number)
{
	return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGABRT ||
	       number == SIGSYS || number == SIGKILL;
}

/* The tracker cannot see every way in which a program restricts itself. */
static void own_up_to_signal(const struct session *session, const struct session_options *options,
			     int status)
{
	struct session_ending ending = session_ending(session);
	if (!ending.had_tracker || ending.was_stopped)
		return;
	const char *remedy =
		options->paused ? "with --no-heap and without --paused" : "with --no-heap";
	int number = status - SHELL_SIGNAL_BASE;
	if (may_be_harm(ending.fatal_signal))
		message_print(
			"%s died of signal %d (%s); recording %s would tell whether the heap tracker caused it",
			options->command[0], number, strsignal(number), remedy);
	else if (is_crash(number))
		message_print(
			"%s ended with status %d, as a shell does when a child dies of signal %d (%s); recording %s would tell whether the heap tracker caused it",
			options->command[0], status, number, strsignal(number), remedy);
}

static int run(const struct arguments *arguments)
{
	CLEANUP(request_clear) struct record_request request = { 0 };
	struct error *error = read_request(arguments, &request);
	if (error)
		return message_usage(arguments, error);
	AUTO(session_free) struct session *session = NULL;
	error = session_create(&request.session, &session);
	if (error)
		return message_failure(arguments, error);
	int failure = message_failure(arguments, record(session, &request));
	if (session_program_runs(session))
		message_print("waiting for %s to end", request.session.command[0]);
	int status = session_wait(session);
	if (session_exec_status(session))
		return session_exec_status(session);
	own_up_to_signal(session, &request.session, status);
	return failure ? failure : status;
}

static const struct option_spec options[] = {
	{ "output", 'o', "FILE",
	  "the capture (default " DEFAULT_CAPTURE "); %h, %p and %q{VAR} expand" },
	{ "pid", 'p', "PID,...", "attach to running processes and their children" },
	{ "source", 0, "SOURCE", "auto (default), pebs, ibs, timer, faults or watch" },
	{ "event", 'e', "EVENT", "an event as perf spells it; repeatable", .repeatable = true },
	{ "frequency", 'F', "HZ", "samples a second for each running thread" },
	{ "period", 'c', "PERIOD", "events (timer: ns; PEBS: slow loads) between samples" },
	{ "ldlat", 0, "CYCLES", "sample only loads slower than this" },
	{ "watch", 0, "SYMBOL", "each access to SYMBOL[+OFFSET][/BYTES][:w|:rw]" },
	{ "call-graph", 'g', "[HOW]", "keep callers: fp (as -g does) or dwarf[,BYTES]",
	  .keywords = (const char *const[]){ "fp", "dwarf", "lbr", NULL } },
	{ "mmap-pages", 'm', "PAGES", "the size of each CPU's ring" },
	{ "no-heap", 0, NULL, "do not track heap blocks" },
	{ "wrapper", 0, "FUNCTION", "name heap blocks by this function's caller; repeatable",
	  .repeatable = true },
	{ "first-touch", 0, NULL, "also record who placed each page (default with NUMA)" },
	{ "no-first-touch", 0, NULL, "do not" },
	{ "paused", 0, NULL, "sample only inside the regions marked with loadstone.h" },
	{ "duration", 0, "SECONDS", "stop after this long" },
	{ "stop-after", 0, "SAMPLES", "stop after this many" },
	{ 0 },
};

const struct command command_record = {
	.name = "record",
	.summary = "Sample the memory accesses of a command or a running process",
	.usage = "[OPTION...] (-p PID | -- COMMAND...)",
	.details =
		"Every thread and child process is followed. Ctrl-C, SIGTERM, --duration and\n"
		"--stop-after end with a complete capture; the previous one is kept as FILE.old.\n"
		"The exit status is the command's, 0 after -p, or 125 if recording failed.\n",
	.examples = "loadstone record -- ./server --port 8080\n"
		    "loadstone record --duration 10 -p 4242\n"
		    "loadstone record --call-graph dwarf -- ./server\n"
		    "loadstone record --source faults -o startup.db -- ./server\n"
		    "loadstone record --watch stats+8:rw -- ./server\n",
	.options = options,
	.runs_program = true,
	.run = run,
};
