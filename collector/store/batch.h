/* Statements and sample rows that go into the file together or not at all. */
#pragma once

#include "base/vec.h"
#include "schema/db.h"
#include "schema/row.h"

/* Runs in the writer's thread, outside any transaction. */
typedef struct error *batch_sequel(struct db *db, void *context);

struct batch {
	struct batch *next;
	VEC(struct {
		const char *sql;
		size_t value_count;
	}) statements;
	VEC(struct db_value) values; /* owns its texts */
	VEC(struct sample_row) rows;
	batch_sequel *sequel; /* follows the commit; may be NULL */
	void *context;
};

/* `sql` is static; the values are copied. */
MUST_CHECK struct error *batch_add_statement(struct batch *batch, const char *sql,
					     const struct db_value *values, size_t count);
size_t batch_bytes(const struct batch *batch);
MUST_CHECK struct error *batch_write(const struct batch *batch, struct db *db);
/* Keeps the arrays, for the batch's next use. */
void batch_empty(struct batch *batch);
/* Frees the batch and all that follow it. */
void batch_free_list(struct batch *batch);
