#include <errno.h>

#include "analyzer/diagnose/trial/lasting_change.h"
#include "analyzer/diagnose/trial/target.h"
#include "analyzer/names/analysis.h"
#include "analyzer/query/units.h"
#include "base/text.h"
#include "cli/message.h"
#include "cli/render/render.h"
#include "cli/trial/trial_table.h"

enum {
	DEFAULT_PAIRS = 30,
	MOST_PAIRS = 1000,
	HIGHEST_STATUS = 255,
	SHELL_SIGNAL_BASE = 128,
};

struct planned_trial {
	const struct fix_choice *choice;
	char *title; /* "huge-pages on nodes" */
	struct fix_trial trial;
	bool is_possible;
};

struct try_request {
	const struct arguments *arguments;
	VEC(struct fix) fixes;
	const char **objects;
	size_t object_count;
	uint64_t pairs;
	enum format format;

	fix_choices choices;
	VEC(struct planned_trial) trials;
	struct trial_runner runner;
	struct notes notes;
	int status; /* of the last trial that failed */
};

static void request_clear(struct try_request *request)
{
	VEC_FOREACH(planned, &request->trials) {
		free(planned->title);
		fix_target_clear(&planned->trial.target);
	}
	vec_free(&request->trials);
	choices_clear(&request->choices);
	vec_free(&request->fixes);
	free(request->objects);
	trial_runner_clear(&request->runner);
	notes_clear(&request->notes);
}

static struct error *read_fix(const char *text, struct try_request *request)
{
	struct fix fix;
	struct error *error = fix_parse(text, &fix);
	if (error && error->code == ENOENT) {
		error_free(error);
		return message_unknown("fix", "", text, fix_kind_names);
	}
	TRY(error);
	VEC_FOREACH(earlier, &request->fixes)
		if (fix_equal(earlier, &fix))
			return NULL;
	TRY_ALLOC(vec_push(&request->fixes, fix));
	return NULL;
}

static struct error *read_request(const struct arguments *arguments, struct try_request *request)
{
	VEC_FOREACH(option, &arguments->options)
		if (text_equal(option->spec->name, "fix"))
			TRY(read_fix(option->value, request));
	TRY(arguments_values(arguments, "object", &request->objects, &request->object_count));
	uint64_t status = 0;
	TRY(arguments_integer(arguments, "runs", 1, MOST_PAIRS, &request->pairs));
	TRY(arguments_integer(arguments, "status", 0, HIGHEST_STATUS, &status));
	TRY(render_format(arguments, &request->format));
	if (!arguments->operand_count)
		return error_new(
			"give the command to run after --; it is never taken from a capture");
	request->runner = (struct trial_runner){ arguments->operands, (int)status,
						 arguments_has(arguments, "show-output") };
	return NULL;
}

/* Such a failure leaves the other trials to go on. */
static void give_up(struct try_request *request, struct planned_trial *planned, struct error *error)
{
	planned->is_possible = false;
	request->status = message_failure(request->arguments,
					  error_wrap(error, "cannot try %s", planned->title));
}

static struct error *plan_trial(struct try_request *request, struct report *report,
				const struct fix_choice *choice)
{
	TRY_ALLOC(
		vec_push(&request->trials, (struct planned_trial){ choice, .trial.fix = choice->fix,
								   .is_possible = true }));
	struct planned_trial *planned = &request->trials.items[request->trials.count - 1];
	AUTO_FREE char *fix = fix_spell(&choice->fix);
	AUTO_FREE char *labels = lasting_change_subjects(&choice->objects, false);
	TRY_ALLOC(fix && labels && (planned->title = text_format("%s on %s", fix, labels)));
	struct error *error = target_read(report, &choice->objects, &planned->trial.target)
				      ?: trial_prepare(&planned->trial, &request->runner,
						       (unsigned)request->pairs);
	if (error)
		give_up(request, planned, error);
	return NULL;
}

/* The capture is closed again before the first run, which may want its memory. */
static struct error *plan_trials(struct try_request *request)
{
	AUTO(db_close) struct db *db = NULL;
	TRY(analysis_open(arguments_value(request->arguments, "input", DEFAULT_CAPTURE), &db));
	AUTO(report_close) struct report *report = NULL;
	TRY(report_open(db, NULL, NULL, &report));
	struct choice_request wishes = { request->fixes.items, request->fixes.count,
					 request->objects, request->object_count };
	TRY(choices_make(report, &wishes, &request->choices, &request->notes));
	TRY(trial_runner_start(&request->runner, &request->notes));
	message_notes(&request->notes, &(size_t){ 0 });
	VEC_FOREACH(choice, &request->choices)
		TRY(plan_trial(request, report, choice));
	return NULL;
}

static void announce(const struct try_request *request)
{
	int64_t count = 0, pairs = (int64_t)request->pairs;
	VEC_FOREACH(planned, &request->trials)
		count += planned->is_possible;
	if (count)
		message_print(
			"%s will run up to %s times: %stwice to check the fix, then in at most %s timed pair%s; Ctrl-C stops",
			request->runner.command[0],
			format_count(count * (TRIAL_CHECK_RUNS + 2 * pairs)).text,
			count > 1 ? "for each fix, " : "", format_count(pairs).text, plural(pairs));
}

/* In a log too, where each pair may take minutes. */
static struct error *show_progress(const struct planned_trial *planned)
{
	const struct fix_trial *trial = &planned->trial;
	unsigned done = trial->wall.count, left = trial->wall.limit - done;
	AUTO_FREE char *speedup = trial_table_speedup(&trial->wall);
	TRY_ALLOC(speedup);
	double pair_ns = (trial->sums[false].wall_ns + trial->sums[true].wall_ns) / done;
	AUTO_FREE char *line =
		text_format("pair %u of %u: speed-up %s; at most %s to go", done, trial->wall.limit,
			    speedup, format_duration(left * pair_ns).text);
	TRY_ALLOC(line);
	if (isatty(STDERR_FILENO))
		message_status("loadstone: %s", line);
	else
		message_print("%s", line);
	return NULL;
}

static struct error *run_trial(struct try_request *request, struct planned_trial *planned)
{
	message_print("trying %s", planned->title);
	message_status("loadstone: checking that it takes effect");
	TRY(trial_check(&planned->trial, &request->runner));
	message_status("loadstone: timing the first pair");
	for (;;) {
		TRY(trial_add_pair(&planned->trial, &request->runner));
		if (paired_times_suffice(&planned->trial.wall))
			return NULL;
		TRY(show_progress(planned));
	}
}

/* An interrupted trial keeps the pairs that it has. */
static struct error *run_trials(struct try_request *request, struct document *document)
{
	VEC_FOREACH(planned, &request->trials) {
		if (!planned->is_possible || trial_interruption())
			continue;
		struct error *error = run_trial(request, planned);
		if (error && trial_interruption())
			error_free(error);
		else if (error && planned->trial.has_failed_run)
			return error;
		else if (error)
			give_up(request, planned, error);
		if (planned->is_possible && planned->trial.wall.count)
			TRY(trial_table_add(document, planned->choice, &planned->trial));
	}
	return NULL;
}

static struct error *try_fixes(struct try_request *request)
{
	TRY(plan_trials(request));
	announce(request);
	AUTO_DOCUMENT struct document document = { 0 };
	TRY(trial_table_start(&document));
	struct error *error = run_trials(request, &document);
	message_clear_status();
	if (trial_interruption())
		message_print("interrupted");
	if (document_table(&document, MAIN_TABLE)->row_count)
		error = error_first(error, render_document(stdout, request->format, &document));
	return error;
}

static int run(const struct arguments *arguments)
{
	CLEANUP(request_clear) struct try_request request = { arguments, .pairs = DEFAULT_PAIRS };
	struct error *error = read_request(arguments, &request);
	if (error)
		return message_usage(arguments, error);
	int failure = message_failure(arguments, try_fixes(&request));
	if (trial_interruption())
		return SHELL_SIGNAL_BASE + trial_interruption();
	return request.runner.exec_status ?: failure ?: request.status;
}

static void explain(FILE *out)
{
	fputs("\nFixes:\n"
	      "  huge-pages   ask the kernel for transparent huge pages\n"
	      "  align        put each block on cache lines of its own\n"
	      "  interleave   spread the pages over the nodes; interleave=0,2 chooses them\n"
	      "  bind=NODE    put the pages on that node\n"
	      "  keep-freed   keep freed blocks for their site's next allocations\n",
	      out);
}

const struct command command_try = {
	.name = "try",
	.summary = "Measure what a fix to one object is worth, without recompiling",
	.usage = "[OPTION...] -- COMMAND...",
	.details =
		"The command is run many times, in shuffled pairs with and without the fix, so it\n"
		"must be safe to repeat. Without --fix or --object, the capture's findings choose.\n"
		"The exit status is 0 for any verdict, and 125 if a fix could not be tried.\n",
	.examples =
		"loadstone try -- ./solver input.txt\n"
		"loadstone try --fix huge-pages --object nodes -- ./solver input.txt\n"
		"loadstone try -i numa.db --fix bind=1 --fix interleave --object grid -- ./solver\n",
	.explain = explain,
	.options =
		(const struct option_spec[]){
			OPTION_INPUT,
			{ "fix", 0, "FIX", "the fix; several are tried in turn",
			  .repeatable = true },
			{ "object", 0, "NAME",
			  "the heap site or global; several are fixed together",
			  .repeatable = true },
			{ "runs", 0, "PAIRS", "the most pairs of runs for each fix (default 30)" },
			{ "status", 0, "N", "the command's exit status on success (default 0)" },
			{ "show-output", 0, NULL, "pass the command's output on to stderr" },
			OPTION_FORMAT,
			{ 0 },
		},
	.runs_program = true,
	.run = run,
};
