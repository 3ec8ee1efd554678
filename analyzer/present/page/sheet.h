/* A view's document as the page draws it: with the descriptions of its columns (see table.js). */
#pragma once

#include "analyzer/present/json.h"

/*
 * { headlines, warnings, notes, tables: [{ key, title, hidden, screen_rows, more, notes, columns,
 * rows }] }. A row is an array; `more` counts the coldest, beyond `most_rows`. Very long names are
 * cut. NULL when memory ran out.
 */
json_t *sheet_of_document(const struct document *document, size_t most_rows);
