/* The offsets that stand in for fields in data without a type. */
#pragma once

#include "analyzer/query/report.h"

/* Makes the table hot_offsets, which hot_offsets.sql describes, once for each report. */
MUST_CHECK struct error *hot_offsets_find(struct report *report);
/* Adds the table "offsets". */
MUST_CHECK struct error *hot_offsets_add(struct report *report, struct document *document);
