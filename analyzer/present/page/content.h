/* All that the page shows, as JSON. Its size does not grow with the number of samples. */
#pragma once

#include <stdio.h>

#include "analyzer/present/json.h"
#include "analyzer/present/page/page.h"

/*
 * Gives an object with the version, cache_line_bytes, and these:
 *
 *   views     { NAME: sheet } for every view that is not off_page, with sheets as in sheet.h
 *   details   { OBJECT_ID: { NAME: sheet } }: a few views again for each of the hottest objects
 *   listings  [{ function, sheet }]: `annotate` for the hottest functions
 *   plots     as in plots.h
 */
MUST_CHECK struct error *content_gather(struct db *db, const struct page_request *request,
					json_t **content);
/* In a form that cannot end the script element that holds it. False when memory ran out. */
bool content_write(const json_t *content, FILE *out);
