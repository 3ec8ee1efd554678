/*
 * Writes rows as they come, for results of any size. JSON is {"rows": [...]}. A table is aligned a
 * few thousand rows at a time. In CSV, NULL is an empty cell, and text that a spreadsheet would
 * take for a formula gets a leading apostrophe.
 */
#pragma once

#include "cli/render/render.h"

struct row_writer;

/* The columns are copied. */
MUST_CHECK struct error *row_writer_create(FILE *out, enum format format,
					   const struct column *columns, size_t count,
					   struct row_writer **writer);
/* The remaining rows of a statement that has as many columns. Fails once the output does. */
MUST_CHECK struct error *row_writer_put_all(struct row_writer *writer, struct db_rows *rows);
MUST_CHECK struct error *row_writer_finish(struct row_writer *writer);
void row_writer_free(struct row_writer *writer);
DEFINE_AUTO(struct row_writer, row_writer_free);
