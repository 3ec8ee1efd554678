/*
 * Captures of older formats. Each released format has a file, migrations/from_N.sql, that leads
 * straight to today's. Reading and upgrading both use it, so they cannot disagree:
 *
 *   read_format_N     a temporary view for each of today's tables that format N lacks or has in
 *                     another shape. The view has the table's name and columns, and hides it.
 *                     If the format names samples in another way, it has its own named_rows too.
 *   retire_format_N   drops what format N has and today's has not, and all of its views.
 *
 * So a new column is one more in the view of its table in each of those files, usually `NULL AS x`.
 */
#pragma once

#include "schema/db.h"

enum {
	CAPTURE_FORMAT_VERSION = 2
};

/* Makes the file look like one of today's format to this connection. It copies no samples. */
MUST_CHECK struct error *migration_disguise(struct db *db, int64_t version);
/*
 * Gives the file the schema of `model`, an empty capture, inside the caller's transaction. It ends
 * the disguise, which must be on. Tables that are already right, such as the samples, are left
 * alone.
 */
MUST_CHECK struct error *migration_rewrite(struct db *db, int64_t version, struct db *model);
