/* The ranking of objects, which the summary and `report objects` share. */
#pragma once

#include "analyzer/query/report.h"

/* Fills the columns that the table has; object_ranking.sql lists them. Notes what it cannot rank.
 */
MUST_CHECK struct error *object_ranking_add(struct report *report, struct table *table);
/* Adds the table "offsets": the hot places in objects whose fields have no names. */
MUST_CHECK struct error *object_ranking_add_offsets(struct report *report,
						    struct document *document);
/* Says how to get names, if much that is hot has none. */
MUST_CHECK struct error *object_ranking_advise_names(struct report *report,
						     struct document *document);
