/* The ranking of objects, which the summary and `report objects` share. */
#pragma once

#include "analyzer/query/report.h"

/* Fills the columns that the table has; objects.sql lists them. Notes what it cannot rank. */
MUST_CHECK struct error *objects_rank(struct report *report, struct table *table);
/* Adds the table "offsets": the hot places in objects whose fields have no names. */
MUST_CHECK struct error *objects_add_offsets(struct report *report, struct document *document);
/* Says how to get names, if much that is hot has none. */
MUST_CHECK struct error *objects_advise_names(struct report *report, struct document *document);
