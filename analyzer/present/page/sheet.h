/* A view's document as the page draws it: with the descriptions of its columns (see sheet.js). */
#pragma once

#include "analyzer/present/json.h"

/*
 * { headlines, warnings, notes, tables: [{ key, title, hidden, screen_rows, more, notes, columns,
 * rows }] }. A column is [key, kind, title, flags, spare], and a row is an array of cells. A cell
 * that a terminal formats is { v: its value, t: that text }, so the scripts format nothing. `more`
 * counts the coldest rows, beyond `most_rows`. Very long names are cut. NULL when memory ran out.
 */
json_t *sheet_of_document(const struct document *document, size_t most_rows);
/* Cut as it is in a sheet. */
json_t *json_of_name(const char *name);
