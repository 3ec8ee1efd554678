/* Values drawn in characters. What is returned is the caller's, and NULL when memory ran out. */
#pragma once

#include "analyzer/query/cell_text.h"
#include "cli/render/terminal.h"

/* A series as a strip of bars, at most so wide. A width of 0 is no limit. */
char *cell_strip(const struct terminal *terminal, const char *json, size_t width);
char *cell_bar(const struct terminal *terminal, double share, size_t width);
