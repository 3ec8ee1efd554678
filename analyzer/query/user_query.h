/* A user's SQL. It can read the capture, and can write no file. */
#pragma once

#include "analyzer/query/table.h"

/* From here on, the connection refuses statements that could write anything but TEMP tables. */
void user_query_restrict(struct db *db);
/* Prepares the next statement, and moves *script past it. At the end, rows->statement is NULL. */
MUST_CHECK struct error *user_query_prepare(struct db *db, const char **script,
					    struct db_rows *rows);
/* An empty table with the statement's columns: uniquely named, and hex for addresses. */
MUST_CHECK struct error *user_query_columns(const struct db_rows *rows, struct table **table);
