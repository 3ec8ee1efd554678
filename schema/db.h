/*
 * SQLite with our errors, typed arguments and a statement cache. SQL comes from .sql files: the
 * build turns each "-- name: x" section of a/b.sql into `sql_x` in "a/b.sql.h".
 */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/map.h"

struct db {
	sqlite3 *handle;
	char *path;	       /* for messages */
	struct map statements; /* by the address of their text, which must therefore be static */
};

struct db_value {
	int type; /* SQLITE_INTEGER, SQLITE_FLOAT, SQLITE_TEXT or SQLITE_NULL */
	union {
		int64_t integer;
		double real;
		const char *text; /* NULL is stored as NULL */
	};
};

#define DB_NULL ((struct db_value){ .type = SQLITE_NULL })
#define DB_INT(value) ((struct db_value){ SQLITE_INTEGER, .integer = (int64_t)(value) })
#define DB_REAL(value) ((struct db_value){ SQLITE_FLOAT, .real = (value) })
#define DB_TEXT(value) ((struct db_value){ SQLITE_TEXT, .text = (value) })
#define DB_INT_IF(known, value) ((known) ? DB_INT(value) : DB_NULL)
#define DB_ID(value) DB_INT_IF(value, value) /* 0 is stored as NULL */

/* Expands to an array of the arguments and its length. They bind to ?1, ?2, ... */
#define DB_VALUES(...)                                                                             \
	(const struct db_value[]){ DB_NULL, __VA_ARGS__ } + 1,                                     \
		sizeof((const struct db_value[]){ DB_NULL, __VA_ARGS__ }) /                        \
				sizeof(struct db_value) -                                          \
			1

/* Trusts nothing in the file. `flags` are sqlite3_open_v2's; `path` is never read as a URI. */
MUST_CHECK struct error *db_open(const char *path, int flags, struct db **db);
/* Read-only and without locks, for a WAL file whose side files cannot be made or written. */
MUST_CHECK struct error *db_open_unlocked(const char *path, bool with_wal, struct db **db);
/* An empty database that needs no file. `name` is for messages. */
MUST_CHECK struct error *db_open_memory(const char *name, struct db **db);
void db_close(struct db *db);
DEFINE_AUTO(struct db, db_close);

/* The connection's last failure, in the user's terms. */
MAKES_ERROR struct error *db_error(struct db *db);

/* Replaces one connection's database, such as "main", by that of another. */
MUST_CHECK struct error *db_copy(struct db *from, const char *from_schema, struct db *to,
				 const char *to_schema);

/* For statements that are built at run time. Returns SQLite's status. */
int db_bind(sqlite3_stmt *statement, int index, const struct db_value *value);

/* Any number of statements without arguments. The text need not be static. */
MUST_CHECK struct error *db_exec(struct db *db, const char *script);
/* One statement, to its end. */
MUST_CHECK struct error *db_run_values(struct db *db, const char *sql,
				       const struct db_value *values, size_t count);
#define db_run(db, sql, ...) db_run_values(db, sql, DB_VALUES(__VA_ARGS__))
/* The first column of the first row; 0 if it is NULL or there is no row. */
MUST_CHECK struct error *db_integer_values(struct db *db, int64_t *result, const char *sql,
					   const struct db_value *values, size_t count);
#define db_integer(db, result, sql, ...) db_integer_values(db, result, sql, DB_VALUES(__VA_ARGS__))

enum {
	DB_KNOWN_COLUMNS = 61 /* prime, because it divides addresses */
};

/*
 *	AUTO_ROWS struct db_rows rows = { 0 };
 *	TRY(db_query(db, &rows, sql_x, DB_INT(id)));
 *	while (db_next(&rows))
 *		use(db_int(&rows, "samples"));
 *	return db_rows_error(&rows);
 */
struct db_rows {
	struct db *db;
	sqlite3_stmt *statement;
	int status;
	bool cached;
	/* Where the names asked for were found, so that only the first row searches for them. */
	struct db_known_column {
		const char *name;
		int index;
	} known[DB_KNOWN_COLUMNS];
};

MUST_CHECK struct error *db_query_values(struct db *db, struct db_rows *rows, const char *sql,
					 const struct db_value *values, size_t count);
#define db_query(db, rows, sql, ...) db_query_values(db, rows, sql, DB_VALUES(__VA_ARGS__))
/* False at the end and on failure; db_rows_error tells which. */
bool db_next(struct db_rows *rows);
MUST_CHECK struct error *db_rows_error(struct db_rows *rows);
void db_rows_close(struct db_rows *rows);
#define AUTO_ROWS CLEANUP(db_rows_close)

/* Use db_column. */
int db_find_column(const struct db_rows *rows, const char *name);

/* The position of the result column `name`, which must exist and be a static string. */
static inline int db_column(const struct db_rows *rows, const char *name)
{
	const struct db_known_column *known = &rows->known[(uintptr_t)name % DB_KNOWN_COLUMNS];
	return known->name == name ? known->index : db_find_column(rows, name);
}

static inline bool db_is_null(const struct db_rows *rows, const char *column)
{
	return sqlite3_column_type(rows->statement, db_column(rows, column)) == SQLITE_NULL;
}

static inline int64_t db_int(const struct db_rows *rows, const char *column)
{
	return sqlite3_column_int64(rows->statement, db_column(rows, column));
}

/* False for NULL. */
static inline bool db_known_int(const struct db_rows *rows, const char *column, int64_t *value)
{
	*value = db_int(rows, column);
	return *value || !db_is_null(rows, column);
}

static inline double db_real(const struct db_rows *rows, const char *column)
{
	return sqlite3_column_double(rows->statement, db_column(rows, column));
}

/* NULL for NULL. Valid until the next row. */
static inline const char *db_text(const struct db_rows *rows, const char *column)
{
	return (const char *)sqlite3_column_text(rows->statement, db_column(rows, column));
}
