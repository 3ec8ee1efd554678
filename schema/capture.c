#include "schema/capture.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "schema/file.sql.h"
#include "schema/heap.sql.h"
#include "schema/lock.h"
#include "schema/migration.h"
#include "schema/names.sql.h"
#include "schema/recording.sql.h"
#include "schema/rollups.sql.h"
#include "schema/row_views.sql.h"
#include "schema/views.sql.h"

enum {
	APPLICATION_ID = 0x4c445354, /* "LDST" */
	/* Before this version, SQLite cannot switch a file's views off and keep temporary ones. */
	SQLITE_SPARES_TEMPORARY_VIEWS = 3035000,
	HEADER_BYTES = 100,
	HEADER_PAGE_SIZE = 16,	  /* two bytes, high first; 1 stands for 65,536 */
	HEADER_READ_VERSION = 19, /* 2 under WAL */
};

struct file_state {
	bool wal;
	bool being_recorded;
};

static struct error *not_a_capture(const char *path)
{
	return error_code(ENOEXEC, "%s is not a loadstone capture; 'loadstone record' makes one",
			  path);
}

/* Whether a writer has left pages in a side file, which stand in for a torn one in the capture. */
static bool has_pending_pages(const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	static const char *const suffixes[] = { "-wal", "-journal" };
	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		AUTO_FREE char *side = text_format("%s%s", real ?: path, suffixes[i]);
		struct stat status;
		if (side && !stat(side, &status) && status.st_size)
			return true;
	}
	return false;
}

/* SQLite notices missing pages, but reads the missing end of a page as zeros. */
static struct error *check_whole_pages(const char *path, int fd, const char *header)
{
	const uint8_t *size = (const uint8_t *)header + HEADER_PAGE_SIZE;
	off_t page_bytes = size[0] << 8 | size[1] << 16;
	struct stat status;
	if (fstat(fd, &status))
		return error_errno(errno, "cannot read %s", path);
	if ((page_bytes && status.st_size % page_bytes == 0) || has_pending_pages(path))
		return NULL;
	return error_code(EBADMSG, "%s is damaged (it ends within a page); copy or record it again",
			  path);
}

static struct error *inspect(const char *path, struct file_state *state)
{
	AUTO_CLOSE int fd = file_open_regular(path);
	if (fd < 0 && errno == ENOENT)
		return error_code(
			ENOENT,
			"%s does not exist; make it with 'loadstone record', or name another capture",
			path);
	if (fd < 0)
		return errno == EINVAL ? not_a_capture(path)
				       : error_errno(errno, "cannot read %s", path);
	char header[HEADER_BYTES] = { 0 };
	if (read(fd, header, sizeof(header) - 1) < 0)
		return error_errno(errno, "cannot read %s", path);
	if (text_starts_with(header, "PERFILE2"))
		return error_code(
			ENOEXEC,
			"%s is not a loadstone capture but a perf.data file; convert it with 'loadstone import'",
			path);
	if (!text_equal(header, "SQLite format 3"))
		return not_a_capture(path);
	*state = (struct file_state){ header[HEADER_READ_VERSION] == 2, lock_is_held(fd) };
	return state->being_recorded ? NULL : check_whole_pages(path, fd, header);
}

static struct error *check_format(struct db *db, int64_t *version)
{
	int64_t application;
	TRY(db_integer(db, &application, sql_application_id));
	TRY(db_integer(db, version, sql_format_version));
	if (application != APPLICATION_ID || *version < 1)
		return not_a_capture(db->path);
	if (*version > CAPTURE_FORMAT_VERSION)
		return error_code(
			ENOTSUP,
			"%s has format version %" PRId64
			", newer than the %d that this loadstone reads; upgrade loadstone",
			db->path, *version, CAPTURE_FORMAT_VERSION);
	return NULL;
}

/*
 * Runs a schema file with its tables and views made temporary. Their indexes follow them. A table
 * takes the place of the view that a migration has made for it.
 */
static struct error *create_temporary(struct db *db, const char *script)
{
	static const char create[] = "\nCREATE ", table[] = "TABLE ";
	sqlite3_str *text = sqlite3_str_new(db->handle);
	for (const char *at; (at = strstr(script, create)); script = at) {
		sqlite3_str_append(text, script, (int)(at - script));
		at += strlen(create);
		bool is_table = text_starts_with(at, table);
		if (is_table)
			sqlite3_str_appendf(text, "\nDROP VIEW IF EXISTS temp.%.*s;",
					    (int)strcspn(at + strlen(table), " "),
					    at + strlen(table));
		sqlite3_str_appendall(text, create);
		if (is_table || text_starts_with(at, "VIEW "))
			sqlite3_str_appendall(text, "TEMP ");
	}
	sqlite3_str_appendall(text, script);
	char *changed = sqlite3_str_finish(text);
	struct error *error = changed ? db_exec(db, changed) : &error_no_memory;
	sqlite3_free(changed);
	return error;
}

static bool can_write_beside(const char *path)
{
	AUTO_FREE char *folder = text_format("%.*s.", (int)(text_basename(path) - path), path);
	return folder && access(folder, W_OK) == 0 && access(path, W_OK) == 0;
}

/* An update that was killed leaves a journal, and only a writer can take it back. */
static struct error *roll_back_journal(const char *path)
{
	AUTO_FREE char *journal = text_format("%s-journal", path);
	TRY_ALLOC(journal);
	if (access(journal, F_OK) || !can_write_beside(path))
		return NULL;
	AUTO(db_close) struct db *db = NULL;
	TRY(db_open(path, SQLITE_OPEN_READWRITE, &db));
	return check_format(db, &(int64_t){ 0 });
}

/* SQLite wants to make or write FILE-wal and FILE-shm even to read, which a reader may not. */
static struct error *open_for_reading(const char *path, struct file_state state, struct db **db)
{
	if (!state.wal)
		TRY(roll_back_journal(path));
	if (!state.wal || state.being_recorded)
		return db_open(path, SQLITE_OPEN_READONLY, db);
	AUTO_FREE char *real = realpath(path, NULL);
	AUTO_FREE char *wal = text_format("%s-wal", real ? real : path);
	TRY_ALLOC(wal);
	if (access(wal, F_OK))
		return db_open_unlocked(path, false, db);
	if (can_write_beside(real ? real : path))
		return db_open(path, SQLITE_OPEN_READONLY, db);
	TRY(db_open_unlocked(path, true, db));
	return db_exec(*db, sql_private_wal_index);
}

static struct error *check_updatable(const char *path, struct file_state state)
{
	if (state.being_recorded)
		return error_code(EBUSY, "%s is still being recorded; try again when that ends",
				  path);
	if (!can_write_beside(path))
		return error_code(EACCES, "%s or its folder is read-only; work on a copy", path);
	return NULL;
}

struct error *capture_open(const char *path, enum capture_access access, struct db **out)
{
	struct file_state state = { 0 };
	TRY(inspect(path, &state));
	AUTO(db_close) struct db *db = NULL;
	if (access == CAPTURE_READ) {
		TRY(open_for_reading(path, state, &db));
		TRY(db_exec(db, sql_read_settings));
	} else {
		TRY(check_updatable(path, state));
		TRY(db_open(path, SQLITE_OPEN_READWRITE, &db));
	}
	int64_t version;
	TRY(check_format(db, &version));
	if (access == CAPTURE_UPDATE && state.wal)
		TRY(db_exec(db, sql_recover));
	if (sqlite3_libversion_number() >= SQLITE_SPARES_TEMPORARY_VIEWS)
		sqlite3_db_config(db->handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	if (version < CAPTURE_FORMAT_VERSION)
		TRY(migration_disguise(db, version));
	TRY(create_temporary(db, row_views_sql));
	*out = TAKE(db);
	return NULL;
}

struct error *capture_recover(const char *path)
{
	AUTO(db_close) struct db *db = NULL;
	TRY(capture_open(path, CAPTURE_UPDATE, &db));
	return db_exec(db, sql_drop_journal);
}

struct error *capture_add_public_views(struct db *db)
{
	return create_temporary(db, views_sql);
}

static struct error *stamp(struct db *db)
{
	char pragmas[80];
	snprintf(pragmas, sizeof(pragmas), "PRAGMA application_id = %d; PRAGMA user_version = %d",
		 APPLICATION_ID, CAPTURE_FORMAT_VERSION);
	return db_exec(db, pragmas);
}

struct error *capture_create_schema(struct db *db)
{
	const char *const scripts[] = { sql_begin, recording_sql, rollups_sql, heap_sql,
					names_sql, row_views_sql, views_sql };
	for (size_t i = 0; i < COUNT_OF(scripts); i++)
		TRY(db_exec(db, scripts[i]));
	TRY(stamp(db));
	return db_exec(db, sql_commit);
}

struct error *capture_upgrade(struct db *db, struct notes *notes)
{
	int64_t version;
	TRY(check_format(db, &version));
	if (version == CAPTURE_FORMAT_VERSION)
		return NULL;
	AUTO(db_close) struct db *model = NULL;
	TRY(db_open_memory("an empty capture", &model));
	TRY(capture_create_schema(model));
	/* After a failure, closing the connection rolls this back. */
	TRY(db_exec(db, sql_begin));
	TRY(migration_rewrite(db, version, model));
	TRY(create_temporary(db, row_views_sql));
	TRY(stamp(db));
	TRY(db_exec(db, sql_commit));
	return notes_add(notes, "upgraded %s from format %" PRId64 " to %d", db->path, version,
			 CAPTURE_FORMAT_VERSION);
}

struct error *capture_shadow_derived(struct db *db)
{
	TRY(create_temporary(db, rollups_sql));
	TRY(create_temporary(db, names_sql));
	TRY(db_exec(db, sql_drop_named_rows));
	return create_temporary(db, row_views_sql);
}
