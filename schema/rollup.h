/* The sums of rollups.sql for one recording, kept in bounded memory. */
#pragma once

#include "schema/db.h"
#include "schema/row.h"

struct rollup;

/* Runs one statement: directly on a connection, or through the writer's queue. */
typedef struct error *rollup_sink(void *context, const char *sql, const struct db_value *values,
				  size_t count);

MUST_CHECK struct error *rollup_create(rollup_sink *sink, void *context, struct rollup **rollup);
/* The rows have consecutive ids. */
MUST_CHECK struct error *rollup_add(struct rollup *rollup, int64_t first_id,
				    const struct sample_row *rows, size_t count);
/* Writes what is left, and gives the final width of a time slice. */
MUST_CHECK struct error *rollup_finish(struct rollup *rollup, int64_t *slice_ns);
void rollup_free(struct rollup *rollup);
DEFINE_AUTO(struct rollup, rollup_free);

/* Makes the rollups of a recording again from its rows, for one whose writer did not finish. */
MUST_CHECK struct error *rollup_rebuild(struct db *db, int64_t recording_id, int64_t *slice_ns);
