#include "schema/db.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "base/text.h"

enum {
	BUSY_TIMEOUT_MS = 5000
};

struct cached_statement {
	const char *sql;
	sqlite3_stmt *statement;
};

/* Every byte is escaped, so that a file named "file:x?y" or ":memory:" is an ordinary one. */
static char *uri_for(const char *path, const char *parameters)
{
	AUTO_FREE char *escaped = calloc(strlen(path) + 1, 3);
	if (!escaped)
		return NULL;
	for (size_t i = 0; path[i]; i++) {
		escaped[3 * i] = '%';
		text_hex(&escaped[3 * i + 1], &path[i], 1);
	}
	return text_format("file:%s%s?%s", path[0] == '/' ? "" : "./", escaped, parameters);
}

static struct error *open_with(const char *path, int flags, const char *parameters, struct db **out)
{
	AUTO(db_close) struct db *db = calloc(1, sizeof(*db));
	TRY_ALLOC(db);
	db->statements = MAP_OF(struct cached_statement, sql);
	db->path = strdup(path);
	AUTO_FREE char *uri = uri_for(path, parameters);
	TRY_ALLOC(db->path && uri);
	flags |= SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI;
	if (sqlite3_open_v2(uri, &db->handle, flags, NULL) != SQLITE_OK)
		return db_error(db);
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
	/* Else a misspelt column in double quotes would be taken for a string. */
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_DQS_DDL, 0, NULL);
	sqlite3_busy_timeout(db->handle, BUSY_TIMEOUT_MS);
	*out = TAKE(db);
	return NULL;
}

struct error *db_open(const char *path, int flags, struct db **db)
{
	return open_with(path, flags, "", db);
}

struct error *db_open_unlocked(const char *path, bool with_wal, struct db **db)
{
	return open_with(path, SQLITE_OPEN_READONLY, with_wal ? "vfs=unix-none" : "immutable=1",
			 db);
}

struct error *db_open_memory(const char *name, struct db **db)
{
	return open_with(name, SQLITE_OPEN_READWRITE | SQLITE_OPEN_MEMORY, "", db);
}

void db_close(struct db *db)
{
	if (!db)
		return;
	MAP_FOREACH(struct cached_statement, cached, &db->statements)
		sqlite3_finalize(cached->statement);
	map_clear(&db->statements);
	sqlite3_close_v2(db->handle);
	free(db->path);
	free(db);
}

struct error *db_error(struct db *db)
{
	int cause = sqlite3_system_errno(db->handle);
	int code = sqlite3_extended_errcode(db->handle);
	if (db->handle && sqlite3_db_readonly(db->handle, "main") == 1 &&
	    (code == SQLITE_FULL || code == SQLITE_IOERR_WRITE || code == SQLITE_IOERR_GETTEMPPATH))
		return error_code(
			ENOSPC,
			"cannot write the temporary files that reading %s needs; set TMPDIR to a folder with room",
			db->path);
	switch (code & 0xff) {
	case SQLITE_NOMEM:
		return &error_no_memory;
	case SQLITE_FULL:
		return error_code(ENOSPC, "%s: the disk is full; free some or write elsewhere",
				  db->path);
	case SQLITE_BUSY:
		return error_code(EBUSY, "%s is in use by another program; try again when it ends",
				  db->path);
	case SQLITE_NOTADB:
	case SQLITE_CORRUPT:
		return error_code(EBADMSG, "%s is damaged (%s); copy or record it again", db->path,
				  sqlite3_errmsg(db->handle));
	case SQLITE_IOERR:
	case SQLITE_CANTOPEN:
		return error_errno(cause ? cause : EIO, "%s", db->path);
	default:
		return error_new("%s: %s", db->path, sqlite3_errmsg(db->handle));
	}
}

struct error *db_exec(struct db *db, const char *script)
{
	return sqlite3_exec(db->handle, script, NULL, NULL, NULL) == SQLITE_OK ? NULL
									       : db_error(db);
}

struct error *db_copy(struct db *from, const char *from_schema, struct db *to,
		      const char *to_schema)
{
	sqlite3_backup *backup =
		sqlite3_backup_init(to->handle, to_schema, from->handle, from_schema);
	if (!backup)
		return db_error(to);
	sqlite3_backup_step(backup, -1);
	return sqlite3_backup_finish(backup) == SQLITE_OK ? NULL : db_error(to);
}

int db_bind(sqlite3_stmt *statement, int index, const struct db_value *value)
{
	switch (value->type) {
	case SQLITE_INTEGER:
		return sqlite3_bind_int64(statement, index, value->integer);
	case SQLITE_FLOAT:
		return sqlite3_bind_double(statement, index, value->real);
	case SQLITE_TEXT:
		return sqlite3_bind_text(statement, index, value->text, -1, SQLITE_TRANSIENT);
	default:
		return sqlite3_bind_null(statement, index);
	}
}

struct error *db_query_values(struct db *db, struct db_rows *rows, const char *sql,
			      const struct db_value *values, size_t count)
{
	struct cached_statement *cached = map_insert(&db->statements, &sql, NULL);
	TRY_ALLOC(cached);
	/* A query nested in itself gets a statement of its own. */
	*rows = (struct db_rows){ .db = db, .cached = !sqlite3_stmt_busy(cached->statement) };
	sqlite3_stmt **statement = rows->cached ? &cached->statement : &rows->statement;
	if (!*statement && sqlite3_prepare_v2(db->handle, sql, -1, statement, NULL) != SQLITE_OK)
		return db_error(db);
	rows->statement = *statement;
	for (size_t i = 0; i < count; i++)
		if (db_bind(rows->statement, (int)i + 1, &values[i]) != SQLITE_OK)
			return db_error(db);
	return NULL;
}

bool db_next(struct db_rows *rows)
{
	rows->status = sqlite3_step(rows->statement);
	return rows->status == SQLITE_ROW;
}

static int search_column(sqlite3_stmt *statement, const char *name)
{
	int index = sqlite3_column_count(statement) - 1;
	while (index >= 0 && !text_equal(sqlite3_column_name(statement, index), name))
		index--;
	assert(index >= 0);
	return index;
}

int db_find_column(const struct db_rows *rows, const char *name)
{
	/* Remembering changes nothing that a reader of the rows can see. */
	struct db_known_column *known = ((struct db_rows *)rows)->known;
	for (size_t probe = 0; probe < DB_KNOWN_COLUMNS; probe++) {
		struct db_known_column *slot = &known[((uintptr_t)name + probe) % DB_KNOWN_COLUMNS];
		if (!slot->name)
			*slot = (struct db_known_column){ name,
							  search_column(rows->statement, name) };
		if (slot->name == name)
			return slot->index;
	}
	return search_column(rows->statement, name);
}

struct error *db_rows_error(struct db_rows *rows)
{
	int status = rows->status;
	return status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE
		       ? NULL
		       : db_error(rows->db);
}

void db_rows_close(struct db_rows *rows)
{
	if (rows->cached)
		sqlite3_reset(rows->statement);
	else
		sqlite3_finalize(rows->statement);
	rows->statement = NULL;
}

struct error *db_run_values(struct db *db, const char *sql, const struct db_value *values,
			    size_t count)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query_values(db, &rows, sql, values, count));
	while (db_next(&rows))
		;
	return db_rows_error(&rows);
}

struct error *db_integer_values(struct db *db, int64_t *result, const char *sql,
				const struct db_value *values, size_t count)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query_values(db, &rows, sql, values, count));
	*result = db_next(&rows) ? sqlite3_column_int64(rows.statement, 0) : 0;
	return db_rows_error(&rows);
}
