#include "analyzer/names/analysis.h"
#include "analyzer/present/export/folded.h"
#include "analyzer/present/export/pprof.h"
#include "analyzer/query/user_query.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/commands/export.sql.h"
#include "cli/filter_options.h"
#include "cli/message.h"
#include "cli/output_file.h"
#include "cli/output_path.h"
#include "cli/pager.h"
#include "cli/render/row_writer.h"
#include "schema/capture.h"

struct exporter {
	const char *name;
	struct error *(*write)(struct report *report, FILE *out, struct notes *notes);
};

static struct error *write_csv(struct report *report, FILE *out, struct notes *notes)
{
	(void)notes;
	TRY(capture_add_public_views(report->db));
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(report->db, &rows, report->filtered ? sql_chosen_samples : sql_all_samples));
	AUTO(table_free) struct table *table = NULL;
	TRY(user_query_columns(&rows, &table));
	AUTO(row_writer_free) struct row_writer *writer = NULL;
	TRY(row_writer_create(out, FORMAT_CSV, table->columns.items, table->columns.count,
			      &writer));
	TRY(row_writer_put_all(writer, &rows));
	return row_writer_finish(writer);
}

static struct error *write_pprof(struct report *report, FILE *out, struct notes *notes)
{
	(void)notes;
	if (isatty(pager_destination(out)))
		return error_new("a pprof profile is binary; name a file with -o");
	return pprof_write(report, out);
}

static const struct exporter exporters[] = {
	{ "pprof", write_pprof },
	{ "folded", folded_write },
	{ "csv", write_csv },
};

struct export_request {
	const struct exporter *exporter;
	struct filter filter;
	char *path; /* NULL for standard output */
};

static struct error *find_exporter(const char *name, const struct exporter **exporter)
{
	if (!name)
		return error_new("choose a --format: pprof, folded or csv");
	const char *names[COUNT_OF(exporters) + 1] = { 0 };
	for (size_t i = 0; i < COUNT_OF(exporters); i++) {
		*exporter = &exporters[i];
		if (text_equal(name, names[i] = exporters[i].name))
			return NULL;
	}
	return message_unknown("format", "", name, names);
}

static struct error *read_request(const struct arguments *arguments, struct export_request *request)
{
	TRY(find_exporter(arguments_value(arguments, "format", NULL), &request->exporter));
	TRY(filter_from_options(arguments, &request->filter));
	const char *pattern = arguments_value(arguments, "output", NULL);
	return pattern ? output_path_expand(pattern, &request->path) : NULL;
}

static struct error *export_capture(const struct arguments *arguments,
				    const struct export_request *request)
{
	const char *input = arguments_value(arguments, "input", DEFAULT_CAPTURE);
	AUTO(db_close) struct db *db = NULL;
	TRY(analysis_open(input, &db));
	AUTO(report_close) struct report *report = NULL;
	TRY(report_open(db, &request->filter, arguments_value(arguments, "metric", NULL), &report));
	AUTO_OUTPUT_FILE struct output_file file = { 0 };
	TRY(output_file_open(&file, request->path, input));
	CLEANUP(notes_clear) struct notes notes = { 0 };
	TRY(request->exporter->write(report, file.stream, &notes));
	TRY(output_file_commit(&file));
	message_notes(&report->filter_notes, &(size_t){ 0 });
	message_notes(&notes, &(size_t){ 0 });
	return NULL;
}

static int run_export(const struct arguments *arguments)
{
	struct export_request request = { 0 };
	struct error *error = read_request(arguments, &request);
	int status = error ? message_usage(arguments, error)
			   : message_failure(arguments, export_capture(arguments, &request));
	free(request.path);
	return status;
}

const struct command command_export = {
	.name = "export",
	.summary = "Write a capture for pprof, flame graphs or a database",
	.usage = "[-i FILE] --format pprof|folded|csv [-o OUT]",
	.details = "pprof and folded hold stacks that end in the object and its field; they have\n"
		   "callers if the capture was recorded with -g. csv is the view `samples`.",
	.examples =
		"loadstone export --format pprof -o data.pb.gz && go tool pprof -top data.pb.gz\n"
		"loadstone export --format folded | flamegraph.pl > data.svg\n"
		"loadstone export --format csv -o samples.csv",
	.options =
		(const struct option_spec[]){
			OPTION_INPUT,
			{ "format", 0, "FORMAT", "pprof, folded or csv" },
			{ "output", 'o', "OUT", "the file to write (default: standard output)" },
			OPTIONS_FILTER,
			{ 0 },
		},
	.pages = true,
	.run = run_export,
};
