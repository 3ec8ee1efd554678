/* Which findings appeared, went or stayed between two captures. */
#pragma once

#include "analyzer/present/diff/pairing.h"

/* Adds the table "findings". */
MUST_CHECK struct error *turnover_tabulate(struct report *const reports[],
					   const struct pairing *pairing,
					   struct document *document);
