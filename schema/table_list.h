/* The tables of a capture and the references between them, as SQLite describes them. */
#pragma once

#include "base/vec.h"
#include "schema/db.h"

struct table_column {
	char *name;
	int target; /* the index of the table whose ids it holds, its own included; or -1 */
};

struct table_shape {
	char *name;
	VEC(struct table_column) columns;
	int id_column;	     /* or -1 */
	int identity_column; /* or -1 */
};

struct table_list {
	VEC(struct table_shape) tables;
};

/* The list must be cleared after a failure too. */
MUST_CHECK struct error *table_list_read(struct table_list *list, struct db *db);
void table_list_clear(struct table_list *list);

/* These statements are the caller's to finalize. Columns are in the table's order. */
MUST_CHECK struct error *table_prepare_select(const struct table_shape *table, struct db *db,
					      sqlite3_stmt **statement);
MUST_CHECK struct error *table_prepare_insert(const struct table_shape *table, struct db *db,
					      size_t rows, sqlite3_stmt **statement);
/* 0 for a table without rows or without ids. */
MUST_CHECK struct error *table_largest_id(const struct table_shape *table, struct db *db,
					  int64_t *id);
