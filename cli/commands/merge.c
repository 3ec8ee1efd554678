#include "schema/merge.h"

#include <limits.h>

#include "analyzer/names/analysis.h"
#include "cli/bulk_output.h"
#include "cli/message.h"
#include "cli/output_path.h"
#include "schema/capture.h"

/* So that a mistyped last name does not cost the time of all the others. */
static struct error *check_inputs(char *const *inputs)
{
	for (; *inputs; inputs++) {
		AUTO(db_close) struct db *db = NULL;
		TRY(capture_open(*inputs, CAPTURE_READ, &db));
	}
	return NULL;
}

static struct error *merge_to(const char *path, const struct arguments *arguments,
			      struct notes *notes)
{
	const char *symfs = arguments_value(arguments, "symfs", NULL);
	TRY(analysis_check_symfs(symfs));
	TRY(check_inputs(arguments->operands));
	AUTO(output_close) struct output *output = NULL;
	TRY(bulk_output_create(path, &output));
	AUTO(merge_free) struct merge *merge = NULL;
	TRY(merge_create(output_db(output), &merge));
	for (int i = 0; i < arguments->operand_count; i++) {
		message_status("merging %d of %d: %s", i + 1, arguments->operand_count,
			       arguments->operands[i]);
		AUTO(db_close) struct db *input = NULL;
		TRY(analysis_open_with(arguments->operands[i], symfs, notes, &input));
		TRY(merge_add(merge, input));
	}
	TRY(merge_finish(merge, notes));
	return bulk_output_commit(output);
}

static int run_merge(const struct arguments *arguments)
{
	if (!arguments_has(arguments, "output"))
		return message_usage(arguments, error_new("name the capture to write with -o"));
	if (!arguments->operand_count)
		return message_usage(arguments, error_new("name the captures to merge"));
	AUTO_FREE char *path = NULL;
	struct error *error = output_path_expand(arguments_value(arguments, "output", NULL), &path);
	if (error)
		return message_usage(arguments, error);
	CLEANUP(notes_clear) struct notes notes = { 0 };
	if ((error = merge_to(path, arguments, &notes)))
		return message_failure(arguments, error);
	message_notes(&notes, &(size_t){ 0 });
	message_print("wrote %s from %d capture%s", path, arguments->operand_count,
		      arguments->operand_count == 1 ? "" : "s");
	return STATUS_OK;
}

const struct command command_merge = {
	.name = "merge",
	.summary = "Combine captures, such as one from each rank or host",
	.usage = "-o FILE [--symfs DIR] CAPTURE...",
	.details = "Hosts, processes and topologies stay apart, under their capture_id. The same\n"
		   "object of the same build becomes one. The inputs are only read; FILE may be\n"
		   "one of them, and is then kept as FILE.old. Inputs without names get them\n"
		   "on the way, as from `loadstone analyze`.",
	.examples =
		"mpirun -n 4 loadstone record -o 'rank%q{OMPI_COMM_WORLD_RANK}.db' -- ./solver\n"
		"loadstone merge -o job.db rank*.db",
	.options =
		(const struct option_spec[]){
			{ "output", 'o', "FILE", "the capture to write" },
			{ "symfs", 0, "DIR", "for inputs without names: look here for binaries" },
			{ 0 },
		},
	.most_operands = INT_MAX,
	.run = run_merge,
};
