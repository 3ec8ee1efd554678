/* Cuts a table of lines or instructions down to the hot ones, and keeps their order. */
#pragma once

#include "analyzer/query/report.h"

/* clang-format off */
#define EXCERPT_COLUMNS                                                                            \
	{ "heading", COLUMN_HEADING, .flags = SHOW_ONLY },                                         \
	{ "section", COLUMN_TEXT, .flags = SHOW_ONLY | DATA_ONLY },                                \
	{ "section_title", COLUMN_TEXT, .flags = SHOW_ONLY | DATA_ONLY },                          \
	{ "follows_gap", COLUMN_FLAG, .flags = SHOW_ONLY | DATA_ONLY }
/* clang-format on */

/*
 * Keeps the --top hottest rows or, on a screen too short for all, the hot ones with their
 * neighbours. Puts a heading where the `section` changes, and where something is left out.
 */
MUST_CHECK struct error *excerpt_make(struct table *table, const struct view_wishes *wishes);
/* Fills `shown` from `source`: without tabs, and without the indentation that all rows have. */
MUST_CHECK struct error *excerpt_show_source(struct table *table, const char *source,
					     const char *shown);
