/* Typed rows, which say nothing of how they are printed. Unknown is a NULL cell. */
#pragma once

#include "base/notes.h"
#include "schema/db.h"

/* JSON and CSV carry the plain value; the comments tell how a terminal shows it. */
enum column_kind {
	COLUMN_TEXT,	 /* cut at the end where it does not fit */
	COLUMN_NAME,	 /* a symbol or a type: loses template arguments and scopes first */
	COLUMN_SITE,	 /* "function (file:line)": loses the function first */
	COLUMN_PATH,	 /* its last component */
	COLUMN_PROSE,	 /* wrapped within its column, never cut */
	COLUMN_NUMBER,	 /* as it is: ids, lines, offsets in a struct */
	COLUMN_COUNT,	 /* 41,230 */
	COLUMN_SHARE,	 /* from 0 to 1: 61.2% */
	COLUMN_PERCENT,	 /* from 0 to 1: 61% */
	COLUMN_MARGIN,	 /* a share's sampling error: ±0.5 */
	COLUMN_BYTES,	 /* 8.0 MiB */
	COLUMN_DURATION, /* nanoseconds: 1.25 s */
	COLUMN_HEX,	 /* an integer that is a string "0x7f00" in every format */
	COLUMN_OFFSET,	 /* into an object: +8, +0x4000 */
	COLUMN_FLAG,	 /* yes or no; true or false in JSON */
	COLUMN_JSON,	 /* JSON text, nested as a value in JSON; an array's items are joined */
	COLUMN_SERIES,	 /* a JSON array of numbers from 0 to 1: a strip of bars */
	COLUMN_HEADING,	 /* no column: a rule with this text above the row */
	COLUMN_DETAIL,	 /* no column: lines beneath the row, indented and wrapped */
	COLUMN_SOURCE,	 /* no column: source text beneath those, never wrapped or cut */
};

enum column_flags {
	DATA_ONLY = 1 << 0, /* in JSON and CSV, not in the table */
	SHOW_ONLY = 1 << 1, /* the reverse */
	WITH_BAR = 1 << 2,  /* a share that a terminal also draws */
	WITH_SIGN = 1 << 3, /* a change: +4.1% */
	ATTACHED = 1 << 4,  /* qualifies the column before it, and is left out with it */
	DIM = 1 << 5,
	ALERT = 1 << 6,
	RESCUES = 1 << 7, /* a large share here shows the row even if it ranks too low */
	YIELDS = 1 << 8,  /* cut hard, rather than lose other columns */
	ROOMY = 1 << 9,	  /* the reverse: it is what the table is read for */
	SPILLS = 1 << 10, /* where it is left out for width, it stands beneath its row */
};

/* A table leaves out the columns in which every row is NULL. */
struct column {
	const char *key; /* in JSON and CSV, and the name of the SQL column that fills it */
	enum column_kind kind;
	const char *title; /* NULL for the key */
	unsigned flags;
	int spare; /* where width is short, the highest goes first; 0 always stays */
};

struct table {
	char *key;   /* in JSON */
	char *title; /* a line above it, or NULL */
	VEC(struct column) columns;
	VEC(struct db_value) cells; /* row by row; the table owns their text */
	size_t row_count;
	struct notes notes; /* sentences beneath it; with no rows, they say why */
	size_t screen_rows; /* set if ranked: --top applies, and by default a table shows so many */
	size_t rows_cut;    /* by --top, or to fit the screen */
	bool single;	    /* one row: an object in JSON */
	bool data_only, show_only;
};

/* `columns` ends with an empty entry, and may be NULL. Everything is copied. */
MUST_CHECK struct error *table_create(const char *key, const struct column *columns,
				      struct table **table);
void table_free(struct table *table);
DEFINE_AUTO(struct table, table_free);

MUST_CHECK PRINTF_LIKE(2, 3) struct error *table_set_title(struct table *table, const char *format,
							   ...);
/* Before the first row. */
MUST_CHECK struct error *table_add_column(struct table *table, const struct column *column);
/* NULL if it has none of that key. */
struct column *table_column(const struct table *table, const char *key);

struct keyed_value {
	const char *key; /* of a column that the table has */
	struct db_value value;
};

/* Adds a row: table_add(table, { "samples", DB_INT(n) }, ...). Columns left out are NULL. */
#define table_add(table, ...)                                                                      \
	table_add_keyed(table, (const struct keyed_value[]){ __VA_ARGS__, { 0 } })
MUST_CHECK struct error *table_add_keyed(struct table *table, const struct keyed_value *values);
/* For code that copies rows of any shape: the values are in the order of the columns. */
MUST_CHECK struct error *table_add_values(struct table *table, const struct db_value *values,
					  size_t count);
/* Adds a query's rows. Each result column fills the column whose key is its name, if any. */
MUST_CHECK struct error *table_query_values(struct table *table, struct db *db, const char *sql,
					    const struct db_value *values, size_t count);
#define table_query(table, db, sql, ...) table_query_values(table, db, sql, DB_VALUES(__VA_ARGS__))
MUST_CHECK struct error *table_set(struct table *table, size_t row, const char *key,
				   struct db_value value);
MUST_CHECK PRINTF_LIKE(4, 5) struct error *table_set_text(struct table *table, size_t row,
							  const char *key, const char *format, ...);
/* Drops the rows for which `keep` is false. */
void table_sift(struct table *table, const bool *keep);
/* Drops all but the first rows. */
void table_cut(struct table *table, size_t rows);

static inline struct db_value *table_row(const struct table *table, size_t row)
{
	return &table->cells.items[row * table->columns.count];
}

/* A row or key that does not exist reads as NULL, and NULL as 0. */
struct db_value table_get(const struct table *table, size_t row, const char *key);
int64_t table_int(const struct table *table, size_t row, const char *key);
double table_real(const struct table *table, size_t row, const char *key);
const char *table_text(const struct table *table, size_t row, const char *key);

/* A result column of the current row; its text is valid until the next row. */
struct db_value value_of_column(sqlite3_stmt *statement, int column);
double value_as_real(struct db_value value);
