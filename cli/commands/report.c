#include "analyzer/names/analysis.h"
#include "analyzer/present/view.h"
#include "base/text.h"
#include "cli/filter_options.h"
#include "cli/message.h"
#include "cli/render/render.h"
#include "cli/sort_keys.h"

enum {
	VIEW_NAME_WIDTH = 16
};

struct report_request {
	const struct view *view;
	struct filter filter;
	enum format format;
	uint64_t top; /* 0 if not given */
};

static struct error *unknown_view(const char *name)
{
	AUTO_VEC VEC(const char *) names = { 0 };
	for (const struct view *const *view = views; *view; view++)
		TRY_ALLOC(vec_push(&names, (*view)->name));
	TRY_ALLOC(vec_push(&names, NULL));
	if (access(name, F_OK) == 0 && strpbrk(name, "./"))
		return error_new("unknown view '%s'; to read that capture, write -i %s", name,
				 name);
	return message_unknown("view", "", name, names.items);
}

static struct error *choose_view(const struct arguments *arguments, const struct view **view)
{
	if (arguments->operand_count && !(*view = view_find(arguments->operands[0])))
		return unknown_view(arguments->operands[0]);
	TRY(sort_keys_choose_view(arguments_value(arguments, "sort", ""), view));
	*view = *view ?: view_find(DEFAULT_VIEW);
	return NULL;
}

static struct error *read_request(const struct arguments *arguments, struct report_request *request)
{
	TRY(choose_view(arguments, &request->view));
	if (arguments->operand_count > 1 && !request->view->operand)
		return error_new("unexpected argument '%s'", arguments->operands[1]);
	TRY(render_top(arguments, &request->top));
	TRY(render_format(arguments, &request->format));
	if (arguments_has(arguments, "table") && request->format != FORMAT_CSV)
		return error_new("--table needs --format csv");
	if (!request->view->reads_code &&
	    (arguments_has(arguments, "asm") || arguments_has(arguments, "symfs")))
		return error_new("--asm and --symfs are for `report annotate`");
	return filter_from_options(arguments, &request->filter);
}

/* Two words are one operand, so that `layout struct node` needs no quotes. */
static struct error *join_operand(const struct arguments *arguments, char **operand)
{
	char *const *words = arguments->operands;
	if (arguments->operand_count > 2)
		TRY_ALLOC(*operand = text_format("%s %s", words[1], words[2]));
	else if (arguments->operand_count > 1)
		TRY_ALLOC(*operand = strdup(words[1]));
	return NULL;
}

static struct error *choose_csv_table(const char *key, struct document *document)
{
	document->csv_table = key ?: document->csv_table;
	if (!key || document_table(document, key))
		return NULL;
	return error_new("this report has no table '%s'; --format json shows their names", key);
}

static void show_sample_counts(struct document *document)
{
	VEC_FOREACH(table, &document->tables) {
		struct column *column = table_column(*table, "samples");
		if (column) {
			column->flags &= ~(unsigned)DATA_ONLY;
			column->spare = 0;
		}
	}
}

static struct error *print_report(const struct arguments *arguments,
				  const struct report_request *request)
{
	AUTO_FREE char *operand = NULL;
	TRY(join_operand(arguments, &operand));
	AUTO(db_close) struct db *db = NULL;
	TRY(analysis_open_with(arguments_value(arguments, "input", DEFAULT_CAPTURE),
			       arguments_value(arguments, "symfs", NULL), NULL, &db));
	AUTO(report_close) struct report *report = NULL;
	TRY(report_open(db, &request->filter, arguments_value(arguments, "metric", NULL), &report));
	report->wishes = (struct view_wishes){
		.top = request->top,
		.for_screen = request->format == FORMAT_TABLE,
		.assembly = arguments_has(arguments, "asm"),
		.symfs = arguments_value(arguments, "symfs", NULL),
		.input = request->format == FORMAT_TABLE ? arguments_value(arguments, "input", NULL)
							 : NULL,
	};
	AUTO_DOCUMENT struct document document = { 0 };
	TRY(view_build(request->view, report, operand, &document));
	TRY(choose_csv_table(arguments_value(arguments, "table", NULL), &document));
	if (request->top)
		document_keep_top(&document, request->top);
	if (arguments_has(arguments, "show-nr-samples"))
		show_sample_counts(&document);
	/* A view does not group in quite perf's way: `code` has lines, for one, not functions. */
	if (!arguments->operand_count && arguments_has(arguments, "sort"))
		message_print("the nearest to --sort %s is 'loadstone report %s': %s",
			      arguments_value(arguments, "sort", NULL), request->view->name,
			      request->view->summary);
	return render_document(stdout, request->format, &document);
}

static int run(const struct arguments *arguments)
{
	struct report_request request = { 0 };
	struct error *error = read_request(arguments, &request);
	if (error)
		return message_usage(arguments, error);
	return message_failure(arguments, print_report(arguments, &request));
}

static void explain(FILE *out)
{
	fputs("\nViews:\n", out);
	for (const struct view *const *at = views; *at; at++) {
		const struct view *view = *at;
		fprintf(out, "  %s %-*s %s\n", view->name,
			VIEW_NAME_WIDTH - (int)strlen(view->name), view->operand ?: "",
			view->summary);
	}
}

const struct command command_report = {
	.name = "report",
	.summary = "Show which data is hot, who uses it, and what to change",
	.usage = "[VIEW] [OPTION...]",
	.explain = explain,
	.examples = "loadstone report\n"
		    "loadstone report fields --top 10\n"
		    "loadstone report layout struct node\n"
		    "loadstone report code --object table_build --time 2,5\n"
		    "loadstone report annotate table_find --asm\n"
		    "loadstone report callers --object index_lock\n"
		    "loadstone report objects -i run.db --format json\n",
	.options =
		(const struct option_spec[]){
			OPTION_INPUT,
			OPTION_FORMAT,
			OPTION_TOP,
			{ "sort", 's', "KEY,...",
			  "choose the view by perf's keys: sym, mem, pid..." },
			{ "show-nr-samples", 'n', NULL, "always show the column of samples" },
			{ "table", 0, "KEY", "with csv: this table of the JSON, not 'rows'" },
			{ "asm", 0, NULL, "with annotate: show the assembly too" },
			{ "symfs", 0, "DIR", "with annotate: look here for binaries and source" },
			OPTIONS_FILTER,
			{ 0 },
		},
	.most_operands = 3,
	.pages = true,
	.run = run,
};
