/*
 * SQL aggregates: heaviest() and heaviest_part() of report.h, and
 *
 *   percentile(value, weight, part)    the least value up to which that part of the weight lies
 */
#pragma once

#include <sqlite3.h>

struct sql_function {
	const char *name;
	int arguments;
	void (*call)(sqlite3_context *context, int count, sqlite3_value **values);
	void (*finish)(sqlite3_context *context); /* of an aggregate */
};

#define SQL_FUNCTION(name)                                                                         \
	static void name(sqlite3_context *context, int count __attribute__((unused)),              \
			 sqlite3_value **values)

/* Ends with an empty entry. */
extern const struct sql_function aggregates[];
