#include "analyzer/query/functions.h"

#include "analyzer/query/aggregates.h"
#include "analyzer/query/function_names.h"
#include "analyzer/query/units.h"
#include "base/number.h"
#include "base/text.h"

static const char *text_of(sqlite3_value *value)
{
	return (const char *)sqlite3_value_text(value);
}

SQL_FUNCTION(share)
{
	sqlite3_result_double(
		context, report_share(sqlite3_user_data(context), sqlite3_value_double(values[0])));
}

SQL_FUNCTION(share_error)
{
	sqlite3_result_double(context, report_share_error(sqlite3_user_data(context),
							  sqlite3_value_double(values[0]),
							  sqlite3_value_double(values[1])));
}

SQL_FUNCTION(store_share)
{
	struct db_value part =
		report_store_share(sqlite3_user_data(context), sqlite3_value_double(values[0]));
	if (part.type == SQLITE_FLOAT)
		sqlite3_result_double(context, part.real);
}

SQL_FUNCTION(last_component)
{
	const char *path = text_of(values[0]);
	if (path)
		sqlite3_result_text(context, text_basename(path), -1, SQLITE_TRANSIENT);
}

SQL_FUNCTION(without_folder)
{
	const char *title = text_of(values[0]);
	if (!title)
		return;
	const char *slash = memrchr(title, '/', strcspn(title, " "));
	sqlite3_result_text(context, slash ? slash + 1 : title, -1, SQLITE_TRANSIENT);
}

static void give_formatted(sqlite3_context *context, sqlite3_value *value,
			   struct short_text (*format)(double))
{
	if (sqlite3_value_type(value) != SQLITE_NULL)
		sqlite3_result_text(context, format(sqlite3_value_double(value)).text, -1,
				    SQLITE_TRANSIENT);
}

SQL_FUNCTION(percent)
{
	give_formatted(context, values[0], format_percent);
}

SQL_FUNCTION(bytes)
{
	give_formatted(context, values[0], format_bytes);
}

SQL_FUNCTION(offset_text)
{
	if (sqlite3_value_type(values[0]) != SQLITE_NULL)
		sqlite3_result_text(context, format_offset(sqlite3_value_int64(values[0])).text, -1,
				    SQLITE_TRANSIENT);
}

static const char *without_keyword(const char *name)
{
	static const char *const keywords[] = { "struct ", "class ", "union ", "enum " };
	for (size_t i = 0; i < COUNT_OF(keywords); i++)
		if (text_starts_with(name, keywords[i]))
			return name + strlen(keywords[i]);
	return name;
}

static int distance_of(const char *name, const char *wanted)
{
	if (text_equal(name, wanted))
		return 1;
	name = without_keyword(name);
	wanted = without_keyword(wanted);
	const char *arguments = strchrnul(name, '<');
	for (const char *scope = name; scope < arguments; scope++) {
		if ((scope != name && scope[-1] != ':') || !text_starts_with(scope, wanted))
			continue;
		char next = scope[strlen(wanted)];
		if (!next || next == '<')
			return next ? 3 : 2;
	}
	return strstr(name, wanted) ? 4 : 0;
}

SQL_FUNCTION(name_distance)
{
	const char *name = text_of(values[0]), *wanted = text_of(values[1]);
	int distance = name && wanted ? distance_of(name, wanted) : 0;
	if (distance)
		sqlite3_result_int(context, distance);
}

SQL_FUNCTION(function_distance)
{
	const char *name = text_of(values[0]), *wanted = text_of(values[1]);
	int distance = name && wanted ? function_names_distance(name, wanted) : 0;
	if (distance < 0)
		sqlite3_result_error_nomem(context);
	else if (distance)
		sqlite3_result_int(context, distance);
}

SQL_FUNCTION(function_stem)
{
	const char *name = text_of(values[0]);
	char *stem = name ? function_names_stem(name) : NULL;
	if (stem)
		sqlite3_result_text(context, stem, -1, free);
	else if (name)
		sqlite3_result_error_nomem(context);
}

static struct error *define_all(struct report *report, const struct sql_function *function)
{
	for (; function->name; function++)
		if (sqlite3_create_function(report->db->handle, function->name, function->arguments,
					    SQLITE_UTF8 | SQLITE_INNOCUOUS, report,
					    function->finish ? NULL : function->call,
					    function->finish ? function->call : NULL,
					    function->finish) != SQLITE_OK)
			return db_error(report->db);
	return NULL;
}

struct error *functions_register(struct report *report)
{
	static const struct sql_function functions[] = {
		{ "share", 1, share },
		{ "share_error", 2, share_error },
		{ "store_share", 1, store_share },
		{ "basename", 1, last_component },
		{ "short_title", 1, without_folder },
		{ "percent", 1, percent },
		{ "bytes", 1, bytes },
		{ "offset_text", 1, offset_text },
		{ "name_distance", 2, name_distance },
		{ "function_distance", 2, function_distance },
		{ "function_stem", 1, function_stem },
		{ 0 },
	};
	TRY(define_all(report, functions));
	return define_all(report, aggregates);
}
