/* Inserts sample rows, many to a statement, which is twice as fast as one at a time. */
#pragma once

#include "schema/db.h"
#include "schema/row.h"

struct inserter;

MUST_CHECK struct error *inserter_create(struct db *db, struct inserter **inserter);
MUST_CHECK struct error *inserter_insert(struct inserter *inserter, const struct sample_row *rows,
					 size_t count);
void inserter_free(struct inserter *inserter);
