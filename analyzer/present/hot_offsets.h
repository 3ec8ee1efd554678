/* The offsets that stand in for fields in data without a type. */
#pragma once

#include "analyzer/query/report.h"

/*
 * Makes the table hot_offsets, which hot_offsets.sql describes. *estimated tells
 * whether some of their figures rest on only a part of the samples.
 */
MUST_CHECK struct error *hot_offsets_find(struct report *report, bool *estimated);
/* Adds the table "offsets". */
MUST_CHECK struct error *hot_offsets_add(struct report *report, struct document *document);
