/*
 * Instructions grouped as reports show code: by source line where there is one, else by function,
 * else each on its own. The frame that leads is the author's own, or else the innermost, so inlined
 * library code counts on the line that called it.
 *
 *   code_lines   instruction_id; and line_id, function_id and lead_function_id, which each are one
 *                instruction of those that share its line, its innermost or its leading function
 *   line_names   instruction_id, ip, module; function, file and line, and the same with `own_` and
 *                with `lead_`; and for people `label` and `place`
 */
#pragma once

#include "analyzer/query/report.h"

/* clang-format off */
#define LINE_COLUMNS                                                                               \
	{ "function", COLUMN_NAME, .flags = DATA_ONLY },                                           \
	{ "file", COLUMN_PATH, .flags = DATA_ONLY },                                               \
	{ "line", COLUMN_NUMBER, .flags = DATA_ONLY },                                             \
	{ "own_function", COLUMN_NAME, .flags = DATA_ONLY },                                       \
	{ "own_file", COLUMN_PATH, .flags = DATA_ONLY },                                           \
	{ "own_line", COLUMN_NUMBER, .flags = DATA_ONLY },                                         \
	{ "module", COLUMN_PATH, .flags = DATA_ONLY },                                             \
	{ "label", COLUMN_NAME, "function", SHOW_ONLY },                                           \
	{ "place", COLUMN_NAME, "line", SHOW_ONLY }
/* clang-format on */

/* Adds line_names, which costs nothing, to the connection. report_open calls it. */
MUST_CHECK struct error *code_lines_name(struct report *report);
/* Adds code_lines, unless it is there. */
MUST_CHECK struct error *code_lines_group(struct report *report);
