/*
 * One value as people read it, on a terminal and on the page alike. What is returned is the
 * caller's, and NULL when memory ran out.
 */
#pragma once

#include "analyzer/query/table.h"

/* "" for NULL. */
char *cell_text(const struct column *column, struct db_value value);
/* The items of a JSON array that holds no object, with commas; else the JSON text itself. */
char *cell_list(const char *json);
