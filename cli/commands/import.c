#include "collector/import/import.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>

#include "analyzer/names/handover.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/bulk_output.h"
#include "cli/message.h"
#include "cli/output_naming.h"
#include "cli/output_path.h"
#include "cli/stoppable.h"

static const uint64_t progress_interval_ns = 200 * NS_PER_MS;

static void show_progress(void *context, uint64_t done_bytes, uint64_t total_bytes,
			  uint64_t samples)
{
	uint64_t *due_ns = context, now_ns = clock_monotonic_ns();
	if (now_ns < *due_ns)
		return;
	*due_ns = now_ns + progress_interval_ns;
	if (total_bytes)
		message_status("importing: %.0f%% of %" PRIu64 " MB, %" PRIu64 " samples",
			       100.0 * (double)done_bytes / (double)total_bytes,
			       total_bytes / 1000000, samples);
	else
		message_status("importing: %" PRIu64 " MB, %" PRIu64 " samples",
			       done_bytes / 1000000, samples);
}

static struct sigaction usual_interrupt;

static void restore_interrupt(int number)
{
	sigaction(number, &usual_interrupt, NULL);
}

/* In `perf record -o - | loadstone import -`, the first Ctrl-C is meant for perf. */
static void let_one_interrupt_pass(void)
{
	struct sigaction action = { .sa_handler = restore_interrupt, .sa_flags = SA_RESTART };
	sigaction(SIGINT, &action, &usual_interrupt);
}

static struct error *prepare_input(const char *input, const char *path, bool *is_pipe)
{
	struct stat from, to;
	if (text_equal(input, "-") ? fstat(STDIN_FILENO, &from) : stat(input, &from))
		return NULL; /* opening it will say why */
	*is_pipe = S_ISFIFO(from.st_mode);
	if (!stat(path, &to) && from.st_dev == to.st_dev && from.st_ino == to.st_ino)
		return error_new("%s is the file to import; name another with -o", path);
	return NULL;
}

struct import_request {
	const char *output;
	struct import_options options;
	bool reads_all_debug_info, skips_naming, was_stopped;
};

/* Or readies the capture to be named later, if the user asks for that or stops it. */
static struct error *name_samples(struct output *output, struct import_request *request,
				  uint64_t samples)
{
	struct analysis_options options = { .symfs = request->options.symfs,
					    .reads_all_debug_info = request->reads_all_debug_info };
	TRY(handover_store(output_db(output), &options));
	if (!request->skips_naming)
		TRY(output_naming_run(output, &options, &request->was_stopped));
	if (request->skips_naming || request->was_stopped)
		return handover_warn(output_db(output), &options, request->options.notes);
	return samples ? analysis_summarise(output_db(output), request->options.notes) : NULL;
}

static struct error *import_to(struct import_request *request, struct import_result *result)
{
	bool is_pipe = false;
	TRY(analysis_check_symfs(request->options.symfs));
	TRY(prepare_input(request->options.path, request->output, &is_pipe));
	AUTO(output_close) struct output *output = NULL;
	TRY(bulk_output_create(request->output, &output));
	if (is_pipe)
		let_one_interrupt_pass();
	TRY(import_run(&request->options, output_db(output), result));
	TRY(name_samples(output, request, result->totals.samples));
	return bulk_output_commit(output);
}

static int run_import(const struct arguments *arguments)
{
	if (!arguments->operand_count)
		return message_usage(arguments,
				     error_new("name a perf.data file, or - for standard input"));
	AUTO_FREE char *path = NULL;
	struct error *error =
		output_path_expand(arguments_value(arguments, "output", DEFAULT_CAPTURE), &path);
	if (error)
		return message_usage(arguments, error);

	CLEANUP(notes_clear) struct notes notes = { 0 };
	uint64_t due_ns = clock_monotonic_ns() + progress_interval_ns;
	struct import_request request = {
		path,
		{ arguments->operands[0], arguments_value(arguments, "symfs", NULL), &notes,
		  show_progress, &due_ns },
		.reads_all_debug_info = arguments_has(arguments, "read-debug-info"),
		.skips_naming = arguments_has(arguments, "no-analyze"),
	};
	struct import_result result;
	if ((error = import_to(&request, &result)))
		return message_failure(arguments, error);
	message_notes(&notes, &(size_t){ 0 });
	message_print("wrote %s%s: %" PRIu64 " samples, %" PRIu64 " with an address, %" PRIu64
		      " lost",
		      path, result.complete ? "" : " (incomplete)", result.totals.samples,
		      result.totals.with_address, result.totals.lost);
	if (request.skips_naming || request.was_stopped)
		output_naming_advise(path, request.was_stopped);
	stoppable_obey_signal();
	return STATUS_OK;
}

const struct command command_import = {
	.name = "import",
	.summary = "Make a capture from a perf.data file",
	.usage = "PERF_DATA [-o FILE] [--symfs DIR] [--read-debug-info | --no-analyze]",
	.details = "PERF_DATA is perf's file or pipe form, compressed or not, a directory from\n"
		   "'perf record --threads', or - for standard input. Every sample becomes a row.\n"
		   "A truncated file gives what it holds, marked incomplete.",
	.examples = "perf mem record ./server && loadstone import perf.data\n"
		    "perf mem record -o - ./server | loadstone import -\n"
		    "loadstone import perf.data -o web1.db --symfs /srv/roots/web1",
	.options =
		(const struct option_spec[]){
			{ "output", 'o', "FILE",
			  "the capture to write (default " DEFAULT_CAPTURE ")" },
			{ "symfs", 0, "DIR",
			  "a copy of the recording machine's binaries, by their paths" },
			OPTION_READ_DEBUG_INFO,
			{ "no-analyze", 0, NULL,
			  "leave naming to 'loadstone analyze', here or elsewhere" },
			{ 0 },
		},
	.most_operands = 1,
	.run = run_import,
};
