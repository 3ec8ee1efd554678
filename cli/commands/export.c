#include <strings.h>

#include "analyzer/names/analysis.h"
#include "analyzer/present/export/folded.h"
#include "analyzer/present/export/pprof.h"
#include "analyzer/present/export/sums.h"
#include "analyzer/query/user_query.h"
#include "cli/commands/export.sql.h"
#include "cli/filter_options.h"
#include "cli/message.h"
#include "cli/output_file.h"
#include "cli/output_path.h"
#include "cli/pager.h"
#include "cli/render/row_writer.h"
#include "cli/sample_csv.h"
#include "schema/capture.h"

enum export_format {
	EXPORT_PPROF,
	EXPORT_FOLDED,
	EXPORT_CSV,
	EXPORT_JSON_LINES,
};

enum export_table {
	EXPORT_SAMPLES,
	EXPORT_SUMS,
};

static const char *const format_names[] = {
	[EXPORT_PPROF] = "pprof",
	[EXPORT_FOLDED] = "folded",
	[EXPORT_CSV] = "csv",
	[EXPORT_JSON_LINES] = "jsonl",
	NULL,
};

static const char *const table_names[] = {
	[EXPORT_SAMPLES] = "samples",
	[EXPORT_SUMS] = "sums",
	NULL,
};

struct export_request {
	enum export_format format;
	enum export_table table;
	struct filter filter;
	char *path; /* NULL for standard output */
};

static struct error *query_samples(struct report *report, struct db_rows *rows)
{
	TRY(capture_add_public_views(report->db));
	return db_query(report->db, rows, report->filtered ? sql_chosen_samples : sql_all_samples);
}

static struct error *write_table(struct report *report, enum export_table which, enum format format,
				 FILE *out)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(which == EXPORT_SUMS ? sums_query(report, &rows) : query_samples(report, &rows));
	AUTO(table_free) struct table *table = NULL;
	TRY(user_query_columns(&rows, &table));
	AUTO(row_writer_free) struct row_writer *writer = NULL;
	TRY(row_writer_create(out, format, table->columns.items, table->columns.count, &writer));
	TRY(row_writer_put_all(writer, &rows));
	return row_writer_finish(writer);
}

static struct error *write_export(struct report *report, const struct export_request *request,
				  FILE *out, struct notes *notes)
{
	switch (request->format) {
	case EXPORT_PPROF:
		if (isatty(pager_destination(out)))
			return error_new("a pprof profile is binary; name a file with -o");
		return pprof_write(report, out);
	case EXPORT_FOLDED:
		return folded_write(report, out, notes);
	case EXPORT_CSV:
		if (request->table == EXPORT_SAMPLES)
			return sample_csv_write(report, out);
		return write_table(report, request->table, FORMAT_CSV, out);
	default:
		return write_table(report, request->table, FORMAT_JSON_LINES, out);
	}
}

/* The position of `name` among `names`, or -1. */
static int find_name(const char *name, const char *const *names)
{
	for (int i = 0; names[i]; i++)
		if (strcasecmp(name, names[i]) == 0)
			return i;
	return -1;
}

static struct error *read_format(const char *name, enum export_format *format)
{
	if (!name)
		return error_new("choose a --format: pprof, folded, csv or jsonl");
	if (strcasecmp(name, "parquet") == 0)
		return error_new("loadstone writes no Parquet: export with --format jsonl, which"
				 " DuckDB or Spark can convert; see many-hosts.md in the docs");
	int found =
		strcasecmp(name, "ndjson") == 0 ? EXPORT_JSON_LINES : find_name(name, format_names);
	if (found < 0)
		return message_unknown("format", "", name, format_names);
	*format = (enum export_format)found;
	return NULL;
}

static struct error *read_table(const char *name, struct export_request *request)
{
	if (!name)
		return NULL;
	if (request->format != EXPORT_CSV && request->format != EXPORT_JSON_LINES)
		return error_new("--table needs --format csv or jsonl; %s holds stacks",
				 format_names[request->format]);
	int found = find_name(name, table_names);
	if (found < 0)
		return error_new("--table takes samples or sums, not '%s'; `loadstone sql` writes"
				 " any other view",
				 name);
	request->table = (enum export_table)found;
	return NULL;
}

static struct error *read_request(const struct arguments *arguments, struct export_request *request)
{
	TRY(read_format(arguments_value(arguments, "format", NULL), &request->format));
	TRY(read_table(arguments_value(arguments, "table", NULL), request));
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
	TRY(write_export(report, request, file.stream, &notes));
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
	.usage = "[-i FILE] --format pprof|folded|csv|jsonl [--table samples|sums] [-o OUT]",
	.details = "pprof and folded hold stacks that end in the object and its field; they have\n"
		   "callers if the capture was recorded with -g. csv and jsonl (JSON Lines) hold\n"
		   "the view `samples`, or `sums`: far fewer rows, with host, build and time,\n"
		   "which DuckDB or Spark can add up for a whole fleet.",
	.examples =
		"loadstone export --format pprof -o data.pb.gz && go tool pprof -top data.pb.gz\n"
		"loadstone export --format folded | flamegraph.pl > data.svg\n"
		"loadstone export --format csv -o samples.csv\n"
		"loadstone export -i web1.db --format jsonl --table sums -o exports/web1.jsonl",
	.options =
		(const struct option_spec[]){
			OPTION_INPUT,
			{ "format", 0, "FORMAT", "pprof, folded, csv or jsonl" },
			{ "table", 0, "TABLE", "for csv and jsonl: samples (default) or sums" },
			{ "output", 'o', "OUT", "the file to write (default: standard output)" },
			OPTIONS_FILTER,
			{ 0 },
		},
	.pages = true,
	.run = run_export,
};
