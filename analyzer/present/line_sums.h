/* What each line of code does, for the views that list lines or instructions. */
#pragma once

#include "analyzer/query/report.h"

/* clang-format off */
#define LINE_USE_COLUMNS                                                                           \
	{ "op", COLUMN_TEXT, .spare = 4 },                                                         \
	{ "object_id", COLUMN_NUMBER, .flags = DATA_ONLY },                                        \
	OBJECT_COLUMNS("object"),                                                                  \
	{ "object_share", COLUMN_PERCENT, "", ATTACHED | DIM },                                    \
	{ "others", COLUMN_TEXT, "", SHOW_ONLY | ATTACHED | DIM, 7 },                              \
	{ "type", COLUMN_NAME, .flags = DATA_ONLY },                                               \
	{ "field", COLUMN_NAME, .flags = DATA_ONLY },                                              \
	{ "member", COLUMN_NAME, "field", SHOW_ONLY, 3 },                                          \
	{ "objects", COLUMN_JSON, .flags = DATA_ONLY }
/* clang-format on */

/*
 * `facts_sql` makes the view line_facts: line_id, and of chosen_facts instruction_id, object_id,
 * type_id, field_id, op, samples, relative_period, cost, variance and store_cost. This adds them up
 * in the table line_sums: line_id, cost, store_cost, samples, the hottest instruction_id, and the
 * columns of SHARE_COLUMNS and LINE_USE_COLUMNS.
 */
MUST_CHECK struct error *line_sums_make(struct report *report, const char *facts_sql);
