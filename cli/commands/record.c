#include <inttypes.h>
#include <signal.h>

#include "analyzer/names/handover.h"
#include "base/clock.h"
#include "cli/held_files.h"
#include "cli/message.h"
#include "cli/output_naming.h"
#include "cli/record_options.h"

enum {
	SHELL_SIGNAL_BASE = 128, /* a shell's status for a child that a signal ended, less that */
	STATUS_INTERVAL_NS = 250 * NS_PER_MS,
};

static struct error *sample_until_done(struct session *session, struct record_request *request)
{
	const struct pipeline_totals *totals = pipeline_totals(session_pipeline(session));
	const char *source = session_source(session)->name;
	message_notes(&request->notes, &request->notes_shown);
	const struct sampled_target *target = &request->session.target;
	if (target->kind != TARGET_COMMAND)
		message_print("recording %s with the %s source; Ctrl-C stops", target->phrase,
			      source);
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

/* Or readies the capture to be named later, if the user asks for that or stops it. */
static struct error *name_samples(struct session *session, struct record_request *request,
				  bool *was_stopped)
{
	AUTO_VEC open_modules modules = { 0 };
	TRY(pipeline_open_modules(session_pipeline(session), &modules));
	struct analysis_options options = request->analysis;
	AUTO_FREE struct analysis_file *files = NULL;
	TRY(held_files_list(&modules, &files, &options));
	struct output *output = session_output(session);
	TRY(handover_store(output_db(output), &options));
	/* The signal that ended the recording must not end naming too. */
	*was_stopped = !request->skips_naming && session_read_signals(session);
	if (!request->skips_naming && !*was_stopped)
		TRY(output_naming_run(output, &options, was_stopped));
	session_read_signals(session);
	return request->skips_naming || *was_stopped
		       ? handover_warn(output_db(output), &options, &request->notes)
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
	bool was_stopped = false;
	if ((error = name_samples(session, request, &was_stopped)))
		error = error_wrap(
			error,
			"the samples are stored, but naming them failed ('loadstone analyze' tries again)");
	TRY(error_first(error, session_commit(session)));
	message_notes(&request->notes, &request->notes_shown);
	print_summary(session, request->output);
	if (request->skips_naming || was_stopped)
		output_naming_advise(request->output, was_stopped);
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
	CLEANUP(record_request_clear) struct record_request request = { 0 };
	struct error *error = record_request_read(arguments, &request);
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

const struct command command_record = {
	.name = "record",
	.summary = "Sample the memory accesses of a command or a running process",
	.usage = "[OPTION...] [-p PID | -t TID | -u USER | -a | -G NAME] [-- COMMAND...]",
	.details =
		"Every thread and child process is followed. Ctrl-C, SIGTERM, --duration and\n"
		"--stop-after end with a complete capture; the previous one is kept as FILE.old.\n"
		"Ctrl-C once more stops the naming, which 'loadstone analyze' can do later.\n"
		"Beside another target, COMMAND only sets the length.\n"
		"The exit status is the command's, 0 without one, or 125 if recording failed.\n",
	.examples = "loadstone record -- ./server --port 8080\n"
		    "loadstone record --duration 10 -p 4242\n"
		    "loadstone record -G postgresql.service -- sleep 10\n"
		    "loadstone record -a --kernel --no-analyze --duration 10\n"
		    "loadstone record --call-graph dwarf -- ./server\n"
		    "loadstone record --source faults -o startup.db -- ./server\n"
		    "loadstone record --watch stats+8:rw -- ./server\n",
	.options = record_options,
	.runs_program = true,
	.run = run,
};
