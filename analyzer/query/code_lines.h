/*
 * Instructions grouped as reports show code: by source line where there is one, else by function,
 * else each on its own.
 *
 *   code_lines   instruction_id, line_id, function_id (an instruction of that function)
 *   line_names   line_id, module, function, file, line, and for people `label` and `place`
 */
#pragma once

#include "analyzer/query/report.h"

/* clang-format off */
#define LINE_COLUMNS                                                                               \
	{ "function", COLUMN_NAME, .flags = DATA_ONLY },                                           \
	{ "file", COLUMN_PATH, .flags = DATA_ONLY },                                               \
	{ "line", COLUMN_NUMBER, .flags = DATA_ONLY },                                             \
	{ "module", COLUMN_PATH, .flags = DATA_ONLY },                                             \
	{ "label", COLUMN_NAME, "function", SHOW_ONLY },                                           \
	{ "place", COLUMN_NAME, "line", SHOW_ONLY }
/* clang-format on */

/* Adds those to the report's connection, unless they are there. */
MUST_CHECK struct error *code_lines_group(struct report *report);
