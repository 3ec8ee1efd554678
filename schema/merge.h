/*
 * Appends captures to a new one. The schema drives it, so a new table needs no change here:
 *
 * - A column that REFERENCES a table is renumbered along with that table's ids.
 * - Rows with equal `identity` become one. So do equal rows of a table that refers only to such
 *   tables, like a type's fields.
 * - All other rows stay apart, and with them hosts, processes and topologies.
 */
#pragma once

#include "base/notes.h"
#include "schema/db.h"

struct merge;

/* `db` has the schema and no rows. */
MUST_CHECK struct error *merge_create(struct db *db, struct merge **merge);
/* `input` must be analysed, if only in temporary tables. It is only read. */
MUST_CHECK struct error *merge_add(struct merge *merge, struct db *input);
/* Commits, and notes what the reader of the result should know. */
MUST_CHECK struct error *merge_finish(struct merge *merge, struct notes *notes);
void merge_free(struct merge *merge);
DEFINE_AUTO(struct merge, merge_free);
