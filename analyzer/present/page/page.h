/* One self-contained HTML page about a capture. */
#pragma once

#include <stdio.h>

#include "analyzer/query/filter.h"

/* The texts may be NULL. */
struct page_request {
	struct filter filter;
	const char *metric;	   /* as for report_open */
	const char *symfs, *input; /* as in struct view_wishes */
};

/* The caller checks `out` for write errors. */
MUST_CHECK struct error *page_write(struct db *db, const struct page_request *request, FILE *out);
