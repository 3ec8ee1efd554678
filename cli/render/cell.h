/* One value as text. What is returned is the caller's, and NULL when memory ran out. */
#pragma once

#include "analyzer/query/table.h"
#include "cli/render/terminal.h"

/* For people; "" for NULL. */
char *cell_text(const struct column *column, struct db_value value);
/* The items of a JSON array that holds no object, with commas; else the JSON text itself. */
char *cell_list(const char *json);
/* A series as a strip of bars, at most so wide. A width of 0 is no limit. */
char *cell_strip(const struct terminal *terminal, const char *json, size_t width);
char *cell_bar(const struct terminal *terminal, double share, size_t width);
