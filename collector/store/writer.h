/*
 * Writes one recording from a thread of its own, so that a slow disk does not stall the caller.
 * Everything is applied in the order given, a batch to a transaction. A failure in that thread is
 * returned by a later call, and nothing is written after it.
 */
#pragma once

#include "collector/store/batch.h"

enum {
	WRITER_RECORDING_ID = 1, /* a new capture holds one recording */
};

struct writer;

/* `db` is the writer's alone until writer_finish or writer_free. */
MUST_CHECK struct error *writer_create(struct db *db, struct writer **writer);
/* How much may wait for the disk before writer_submit does. 8 MiB at first. */
void writer_set_queue_bytes(struct writer *writer, size_t bytes);
/* Before the first sample: the rows will not all be kept, so they get no rollups. */
void writer_skip_rollups(struct writer *writer);

/* Queues one statement; `sql` is static and the values are copied. */
MUST_CHECK struct error *writer_put_values(struct writer *writer, const char *sql,
					   const struct db_value *values, size_t count);
#define writer_put(writer, sql, ...) writer_put_values(writer, sql, DB_VALUES(__VA_ARGS__))
/* Copies one row or more. */
MUST_CHECK struct error *writer_samples(struct writer *writer, const struct sample_row *rows,
					size_t count);
int64_t writer_row_count(const struct writer *writer);

/* Whether enough has gathered for a batch. */
bool writer_batch_is_full(const struct writer *writer);
/* Hands over what has gathered. Waits only if the queue has reached its bound. */
MUST_CHECK struct error *writer_submit(struct writer *writer);
/* The same, and `sequel` runs once that is written. */
MUST_CHECK struct error *writer_submit_with(struct writer *writer, batch_sequel *sequel,
					    void *context);
/* Adds the rollups and waits until everything is written. */
MUST_CHECK struct error *writer_finish(struct writer *writer);
void writer_free(struct writer *writer);
