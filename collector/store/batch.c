#include "collector/store/batch.h"

#include "collector/store/inserter.h"
#include "schema/file.sql.h"

static void drop_values(struct batch *batch, size_t keep)
{
	while (batch->values.count > keep) {
		struct db_value *value = &batch->values.items[--batch->values.count];
		if (value->type == SQLITE_TEXT)
			free((char *)value->text);
	}
}

struct error *batch_add_statement(struct batch *batch, const char *sql,
				  const struct db_value *values, size_t count)
{
	size_t first = batch->values.count;
	TRY_ALLOC(vec_reserve(&batch->values, first + count));
	TRY_ALLOC(vec_reserve(&batch->statements, batch->statements.count + 1));
	for (size_t i = 0; i < count; i++) {
		struct db_value value = values[i];
		if (value.type == SQLITE_TEXT && value.text && !(value.text = strdup(value.text))) {
			drop_values(batch, first);
			return &error_no_memory;
		}
		batch->values.items[batch->values.count++] = value;
	}
	batch->statements.items[batch->statements.count].sql = sql;
	batch->statements.items[batch->statements.count++].value_count = count;
	return NULL;
}

size_t batch_bytes(const struct batch *batch)
{
	return batch->rows.count * sizeof(*batch->rows.items) +
	       batch->values.count * sizeof(*batch->values.items) +
	       batch->statements.count * sizeof(*batch->statements.items);
}

static struct error *write_contents(const struct batch *batch, struct db *db)
{
	size_t first = 0;
	TRY(db_run(db, sql_begin));
	VEC_FOREACH(statement, &batch->statements) {
		size_t count = statement->value_count;
		TRY(db_run_values(db, statement->sql, count ? &batch->values.items[first] : NULL,
				  count));
		first += count;
	}
	TRY(inserter_insert(db, batch->rows.items, batch->rows.count));
	return db_run(db, sql_commit);
}

struct error *batch_write(const struct batch *batch, struct db *db)
{
	struct error *error = write_contents(batch, db);
	if (error && !sqlite3_get_autocommit(db->handle))
		error_free(db_run(db, sql_rollback));
	return error || !batch->sequel ? error : batch->sequel(db, batch->context);
}

void batch_empty(struct batch *batch)
{
	drop_values(batch, 0);
	batch->statements.count = batch->rows.count = 0;
	batch->sequel = NULL;
}

void batch_free_list(struct batch *batch)
{
	while (batch) {
		struct batch *next = batch->next;
		batch_empty(batch);
		vec_free(&batch->statements);
		vec_free(&batch->values);
		vec_free(&batch->rows);
		free(batch);
		batch = next;
	}
}
