/* The ranking of objects, which the summary and `report objects` share. */
#pragma once

#include "analyzer/query/report.h"

/* Fills the columns that the table has; object_ranking.sql lists them. Notes what it cannot rank.
 */
MUST_CHECK struct error *object_ranking_add(struct report *report, struct table *table);
/* Says how to get names, if much that is hot
 * has none. */
MUST_CHECK struct error *object_ranking_advise_names(struct report *report,
						     struct document *document);
