#include "collector/store/inserter.h"

#include "collector/store/writer.sql.h"

enum {
	COLUMNS = 12,
	ROWS_AT_ONCE = 64,
};

struct cell {
	int64_t value;
	bool known;
};

struct statement {
	sqlite3_stmt *handle;
	size_t rows;
	/* Bindings outlast a step, and most columns repeat, so only changes are bound. */
	struct cell bound[ROWS_AT_ONCE * COLUMNS];
};

struct inserter {
	struct db *db;
	struct statement many, one;
};

static struct error *prepare(struct db *db, size_t rows, struct statement *statement)
{
	sqlite3_str *text = sqlite3_str_new(db->handle);
	sqlite3_str_appendall(text, sql_insert_rows);
	for (size_t row = 0; row < rows; row++) {
		sqlite3_str_appendall(text, row ? ",(?" : "(?");
		for (int column = 1; column < COLUMNS; column++)
			sqlite3_str_appendall(text, ",?");
		sqlite3_str_appendall(text, ")");
	}
	char *sql = sqlite3_str_finish(text);
	TRY_ALLOC(sql);
	int status = sqlite3_prepare_v2(db->handle, sql, -1, &statement->handle, NULL);
	sqlite3_free(sql);
	statement->rows = rows;
	return status == SQLITE_OK ? NULL : db_error(db);
}

struct error *inserter_create(struct db *db, struct inserter **inserter)
{
	TRY_ALLOC(*inserter = calloc(1, sizeof(**inserter)));
	(*inserter)->db = db;
	TRY(prepare(db, ROWS_AT_ONCE, &(*inserter)->many));
	return prepare(db, 1, &(*inserter)->one);
}

void inserter_free(struct inserter *inserter)
{
	if (!inserter)
		return;
	sqlite3_finalize(inserter->many.handle);
	sqlite3_finalize(inserter->one.handle);
	free(inserter);
}

static inline void bind_cell(struct statement *statement, int index, bool known, int64_t value)
{
	struct cell *bound = &statement->bound[index];
	if (known && (!bound->known || bound->value != value))
		sqlite3_bind_int64(statement->handle, index + 1, value);
	else if (!known && bound->known)
		sqlite3_bind_null(statement->handle, index + 1);
	*bound = (struct cell){ value, known };
}

static void bind_row(struct statement *statement, int index, const struct sample_row *row)
{
	bind_cell(statement, index++, row->has_time, row->time_ns);
	bind_cell(statement, index++, true, row->phase_id);
	bind_cell(statement, index++, row->cpu >= 0, row->cpu);
	bind_cell(statement, index++, true, row->access_id);
	bind_cell(statement, index++, row->instruction_id, row->instruction_id);
	bind_cell(statement, index++, row->region_id, row->region_id);
	bind_cell(statement, index++, row->has_offset, row->offset);
	bind_cell(statement, index++, row->phys_addr, (int64_t)row->phys_addr);
	bind_cell(statement, index++, row->own_period, (int64_t)row->period);
	bind_cell(statement, index++, row->weight, (int64_t)row->weight);
	bind_cell(statement, index++, row->weight2, row->weight2);
	bind_cell(statement, index, row->frame_id, row->frame_id);
}

struct error *inserter_insert(struct inserter *inserter, const struct sample_row *rows,
			      size_t count)
{
	for (size_t done = 0; done < count;) {
		struct statement *statement =
			count - done >= ROWS_AT_ONCE ? &inserter->many : &inserter->one;
		for (size_t i = 0; i < statement->rows; i++)
			bind_row(statement, (int)i * COLUMNS, &rows[done++]);
		bool stored = sqlite3_step(statement->handle) == SQLITE_DONE;
		struct error *error = stored ? NULL : db_error(inserter->db);
		sqlite3_reset(statement->handle);
		TRY(error);
	}
	return NULL;
}
