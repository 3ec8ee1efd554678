/* For figures that the facts cannot give, of a capture that is too large to read whole. */
#pragma once

#include "analyzer/query/report.h"

enum {
	SPREAD_ROWS = 50000
};

/* Adds the table spread_rows (id): so many of sample_rows, evenly spread, whatever the filter. */
MUST_CHECK struct error *spread_pick(struct report *report);
