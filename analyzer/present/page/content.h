/* All that the page shows, as JSON. Its size does not grow with the number of samples. */
#pragma once

#include <stdio.h>

#include "analyzer/present/json.h"
#include "analyzer/query/filter.h"

/*
 * { version, cache_line_bytes, views: { NAME: sheet }, plots, details: { OBJECT_ID: { NAME: sheet
 * } } }, with sheets as in sheet.h and plots as in plots.h. `views` holds every view. `details`
 * holds a few of them again for each of the hottest objects.
 */
MUST_CHECK struct error *content_gather(struct db *db, const struct filter *filter,
					const char *metric, json_t **content);
/* In a form that cannot end the script element that holds it. False when memory ran out. */
bool content_write(const json_t *content, FILE *out);
