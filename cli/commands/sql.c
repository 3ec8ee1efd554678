#include <errno.h>

#include "analyzer/names/analysis.h"
#include "analyzer/query/user_query.h"
#include "base/text.h"
#include "cli/message.h"
#include "cli/queries.h"
#include "cli/render/row_writer.h"
#include "schema/capture.h"

enum {
	LONGEST_SCRIPT = 1 << 20
};

static struct error *read_script(char **script)
{
	TRY_ALLOC(*script = calloc(LONGEST_SCRIPT + 2, 1));
	size_t size = fread(*script, 1, LONGEST_SCRIPT + 1, stdin);
	if (ferror(stdin))
		return error_errno(errno, "cannot read the query");
	if (size > LONGEST_SCRIPT || strlen(*script) < size)
		return error_new("the query must be text of at most 1 MiB; name a capture with -i");
	/* SQLite ends a comment only at a line feed, and some editors end lines without one. */
	if (!strchr(*script, '\n'))
		for (char *at = *script; (at = strchr(at, '\r'));)
			*at = '\n';
	return NULL;
}

/* No SQL that gives rows is a single word. */
static bool is_name(const char *operand)
{
	return *operand && !strpbrk(operand, " \t\n(*;") && strcasecmp(operand, "vacuum") != 0;
}

/* *owned is set if the script came from stdin. */
static struct error *find_script(const struct arguments *arguments, const char **script,
				 char **owned)
{
	const char *operand = arguments->operand_count ? arguments->operands[0] : NULL;
	if (!operand && isatty(STDIN_FILENO))
		return error_new("give a query, or the name of one");
	if (!operand || text_equal(operand, "-")) {
		TRY(read_script(owned));
		*script = *owned;
		return NULL;
	}
	*script = operand;
	if (is_name(operand) && strchr(operand, '/'))
		return error_new("'%s' is no query; to run a file, write < %s", operand, operand);
	return is_name(operand) ? queries_find(operand, script) : NULL;
}

static struct error *print_rows(struct db_rows *rows, enum format format)
{
	AUTO(table_free) struct table *shape = NULL;
	TRY(user_query_columns(rows, &shape));
	AUTO(row_writer_free) struct row_writer *writer = NULL;
	TRY(row_writer_create(stdout, format, shape->columns.items, shape->columns.count, &writer));
	TRY(row_writer_put_all(writer, rows));
	return row_writer_finish(writer);
}

static struct error *run_script(const char *path, const char *script, enum format format)
{
	AUTO(db_close) struct db *db = NULL;
	TRY(analysis_open(path, &db));
	TRY(capture_add_public_views(db));
	user_query_restrict(db);
	for (size_t statements = 0, results = 0;; statements++) {
		AUTO_ROWS struct db_rows rows = { 0 };
		TRY(user_query_prepare(db, &script, &rows));
		if (!rows.statement)
			return statements ? NULL : error_new("the query is empty");
		if (!sqlite3_column_count(rows.statement)) {
			db_next(&rows);
			TRY(db_rows_error(&rows));
			continue;
		}
		if (results++)
			putchar('\n');
		TRY(print_rows(&rows, format));
	}
}

static int run(const struct arguments *arguments)
{
	if (arguments_has(arguments, "list")) {
		queries_list(stdout);
		return STATUS_OK;
	}
	enum format format;
	const char *script = NULL;
	AUTO_FREE char *owned = NULL;
	struct error *error =
		render_format(arguments, &format) ?: find_script(arguments, &script, &owned);
	if (error)
		return message_usage(arguments, error);
	if (arguments_has(arguments, "show")) {
		fputs(script, stdout);
		return STATUS_OK;
	}
	const char *path = arguments_value(arguments, "input", DEFAULT_CAPTURE);
	return message_failure(arguments, run_script(path, script, format));
}

static void explain(FILE *out)
{
	fputs("\nQueries:\n", out);
	queries_list(out);
}

const struct command command_sql = {
	.name = "sql",
	.summary = "Ask a capture anything, in SQL",
	.usage = "[OPTION...] [QUERY | NAME | -]",
	.details = "The capture is never changed. Without a query, or with -, it is read from\n"
		   "stdin. The views are samples, objects, fields, stacks, allocation_stacks,\n"
		   "placement, first_touches, hint_faults, threads, processes, nodes, caches,\n"
		   "captures and account.\n",
	.explain = explain,
	.examples = "loadstone sql hot-cachelines\n"
		    "loadstone sql 'SELECT object, count(*) FROM samples GROUP BY object_id'\n"
		    "loadstone sql 'PRAGMA table_info(samples)'\n"
		    "loadstone sql -i run.db --format csv < question.sql\n",
	.options =
		(const struct option_spec[]){
			OPTION_INPUT,
			OPTION_FORMAT,
			{ "list", 0, NULL, "list the queries that have names" },
			{ "show", 0, NULL, "print the query instead of running it" },
			{ 0 },
		},
	.most_operands = 1,
	.takes_sql = true,
	.pages = true,
	.run = run,
};
