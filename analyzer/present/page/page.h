/* One self-contained HTML page about a capture. */
#pragma once

#include <stdio.h>

#include "analyzer/query/filter.h"

/* `metric` may be NULL, as for report_open. The caller checks `out` for write errors. */
MUST_CHECK struct error *page_write(struct db *db, const struct filter *filter, const char *metric,
				    FILE *out);
