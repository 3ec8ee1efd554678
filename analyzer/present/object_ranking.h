/* The ranking of objects, which the summary and `report objects` share. */
#pragma once

#include "analyzer/query/report.h"

/* People see the variable, or else the line of source that allocates it, and then where that is. */
/* clang-format off */
#define RANKED_OBJECT_COLUMNS                                                                      \
	{ "object", COLUMN_NAME, .flags = DATA_ONLY },                                             \
	{ "variable", COLUMN_NAME, .flags = DATA_ONLY },                                           \
	{ "object_label", COLUMN_NAME, "variable", DATA_ONLY },                                    \
	{ "source_text", COLUMN_TEXT, .flags = DATA_ONLY },                                        \
	{ "distinction", COLUMN_TEXT, .flags = DATA_ONLY },                                        \
	{ "headline", COLUMN_NAME, "variable", SHOW_ONLY | ROOMY },                                \
	{ "allocated_in", COLUMN_SITE, "allocated in", SHOW_ONLY | YIELDS },                       \
	{ "processes", COLUMN_COUNT, "procs" }
/* clang-format on */

/*
 * Fills the columns that the table has; object_ranking.sql lists them. Notes what it cannot rank.
 * Leaves the view listed_objects: object_rows, with the columns above.
 */
MUST_CHECK struct error *object_ranking_add(struct report *report, struct table *table);
/* Says how to get names, if much that is hot has none. */
MUST_CHECK struct error *object_ranking_advise_names(struct report *report,
						     struct document *document);
