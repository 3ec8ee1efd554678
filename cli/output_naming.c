#include "cli/output_naming.h"

#include "base/text.h"
#include "cli/message.h"
#include "cli/stoppable.h"

struct output_job {
	struct output *output;
	const struct analysis_options *options;
};

static struct error *name_output(void *context)
{
	const struct output_job *job = context;
	TRY(output_resume(job->output));
	stoppable_until_commit(output_db(job->output));
	return analysis_run(output_db(job->output), job->options);
}

struct error *output_naming_run(struct output *output, const struct analysis_options *options,
				bool *was_stopped)
{
	if (!output_suspend(output))
		return analysis_run(output_db(output), options);
	struct error *error =
		stoppable_run(name_output, &(struct output_job){ output, options }, was_stopped);
	return error_first(error, output_resume(output));
}

void output_naming_advise(const char *path, bool was_stopped)
{
	AUTO_FREE char *word = text_quote(path);
	message_print(
		"%s; finish with `loadstone analyze -i %s`, here or on another machine (there, "
		"add --symfs DIR with copies of the binaries, or set DEBUGINFOD_URLS)",
		was_stopped ? "naming was stopped, and the capture is whole but has no names"
			    : "the capture has no names yet",
		word ?: path);
}
