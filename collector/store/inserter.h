/* Inserts an array of sample rows with one statement, which reads them from a virtual table. */
#pragma once

#include "schema/db.h"
#include "schema/row.h"

/* Once for a connection. */
MUST_CHECK struct error *inserter_register(struct db *db);
MUST_CHECK struct error *inserter_insert(struct db *db, const struct sample_row *rows,
					 size_t count);
