#include "schema/output.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/number.h"
#include "base/text.h"
#include "schema/capture.h"
#include "schema/file.sql.h"
#include "schema/lock.h"
#include "schema/precious.h"

struct output {
	enum output_mode mode;
	char *path, *old_path;
	char *temporary; /* NULL once the file is at its path */
	char *displaced; /* where the PATH.old of earlier waits until output_confirm */
	bool kept_old, on_trial;
	int fd; /* holds the recorder's lock */
	struct db *db;
};

static const char *const side_suffixes[] = { "-wal", "-shm", "-journal" };

static struct error *cannot_write(const char *path, int code)
{
	return error_code(code, "cannot write %s: %s; name another file with -o", path,
			  strerror(code));
}

static struct error *check_destination(const char *path, bool *exists)
{
	struct stat status;
	*exists = lstat(path, &status) == 0;
	if (!*exists)
		return errno == ENOENT && *text_basename(path) ? NULL : cannot_write(path, errno);
	if (S_ISLNK(status.st_mode))
		return error_code(ELOOP,
				  "cannot write %s: it is a symbolic link; name the file itself",
				  path);
	if (!S_ISREG(status.st_mode))
		return error_code(EINVAL,
				  "cannot write %s: it is not a regular file; name one with -o",
				  path);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd >= 0 && lock_is_held(fd))
		return error_code(EBUSY,
				  "another loadstone is recording to %s; name another file with -o",
				  path);
	return NULL;
}

/* Moves SQLite's side files along with a capture, or removes them if `to` is NULL. */
static struct error *move_side_files(const char *from, const char *to)
{
	for (size_t i = 0; i < COUNT_OF(side_suffixes); i++) {
		AUTO_FREE char *source = text_format("%s%s", from, side_suffixes[i]);
		AUTO_FREE char *target = text_format("%s%s", to ? to : from, side_suffixes[i]);
		TRY_ALLOC(source && target);
		if (unlink(target) && errno != ENOENT)
			return cannot_write(target, errno);
		if (to && rename(source, target) && errno != ENOENT)
			return cannot_write(target, errno);
	}
	return NULL;
}

static struct error *keep_previous(struct output *output)
{
	/* Opening for update folds a dead recorder's WAL in. Failing that, the WAL moves along. */
	struct db *previous = NULL;
	error_free(capture_open(output->path, CAPTURE_UPDATE, &previous));
	db_close(previous);
	TRY_ALLOC(output->displaced = text_format("%s.old", output->temporary));
	struct stat status;
	if (lstat(output->old_path, &status) || !S_ISREG(status.st_mode) ||
	    rename(output->old_path, output->displaced))
		free(TAKE(output->displaced));
	if (rename(output->path, output->old_path))
		return cannot_write(output->old_path, errno);
	output->kept_old = true;
	return move_side_files(output->path, output->old_path);
}

/* Keeps two installs in one folder apart. Anyone can lock a folder, so the wait is bounded. */
static int lock_folder(const char *path)
{
	AUTO_FREE char *folder = text_format("%.*s.", (int)(text_basename(path) - path), path);
	int fd = folder ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	for (int tries = 0; fd >= 0 && tries < 1000; tries++) {
		if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
			break;
		usleep(2000);
	}
	return fd;
}

/* Closes the temporary file and gives it its name. */
static struct error *install(struct output *output)
{
	assert(output->temporary && !output->on_trial);
	db_close(TAKE(output->db));
	AUTO_CLOSE __attribute__((unused)) int folder = lock_folder(output->path);
	bool exists;
	TRY(check_destination(output->path, &exists));
	output->on_trial = true;
	TRY(exists ? keep_previous(output) : move_side_files(output->path, NULL));
	if (rename(output->temporary, output->path))
		return cannot_write(output->path, errno);
	free(TAKE(output->temporary));
	return NULL;
}

static struct error *open_database(struct output *output, const char *path, const char *settings)
{
	/* Opened by the name that it has now, but spoken of by the one that the user gave. */
	TRY(db_open(path, SQLITE_OPEN_READWRITE, &output->db));
	char *name = strdup(output->path);
	TRY_ALLOC(name);
	free(output->db->path);
	output->db->path = name;
	return db_exec(output->db, settings);
}

static struct error *create_temporary(struct output *output)
{
	AUTO_FREE char *name = text_format("%s.tmp-XXXXXX", output->path);
	TRY_ALLOC(name);
	output->fd = mkostemp(name, O_CLOEXEC);
	if (output->fd < 0)
		return cannot_write(output->path, errno);
	output->temporary = TAKE(name);
	lock_take(output->fd);
	TRY(open_database(output, output->temporary, sql_bulk_settings));
	return capture_create_schema(output->db);
}

struct error *output_create(const char *path, enum output_mode mode, struct output **out)
{
	bool exists;
	TRY(check_destination(path, &exists));
	AUTO(output_close) struct output *output = malloc(sizeof(*output));
	TRY_ALLOC(output);
	*output = (struct output){ mode, strdup(path), text_format("%s.old", path), .fd = -1 };
	TRY_ALLOC(output->path && output->old_path);
	TRY(precious_check(path, true));
	if (exists)
		TRY(precious_check(output->old_path, true));
	TRY(create_temporary(output));
	if (mode == OUTPUT_LIVE) {
		TRY(db_exec(output->db, sql_become_live));
		TRY(install(output));
		TRY(open_database(output, path, sql_live_settings));
	}
	*out = TAKE(output);
	return NULL;
}

struct db *output_db(struct output *output)
{
	return output->db;
}

static bool is_in_place(const struct output *output)
{
	struct stat ours, there;
	return !fstat(output->fd, &ours) && !lstat(output->temporary ?: output->path, &there) &&
	       ours.st_dev == there.st_dev && ours.st_ino == there.st_ino;
}

bool output_suspend(struct output *output)
{
	if (!is_in_place(output))
		return false;
	/* The commit folds the WAL in, so waiting for the disk now would be wasted. */
	sqlite3_db_config(output->db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	db_close(TAKE(output->db));
	return true;
}

struct error *output_resume(struct output *output)
{
	if (!is_in_place(output))
		return error_new("%s was moved or deleted while it was being written",
				 output->path);
	if (output->mode == OUTPUT_LIVE)
		return open_database(output, output->path, sql_live_settings);
	TRY(open_database(output, output->temporary, sql_resumed_bulk_settings));
	return db_exec(output->db, sql_drop_journal);
}

static struct error *leave_wal(struct output *output)
{
	if (!output->db)
		TRY(output_resume(output));
	/* Leaving WAL needs the file to ourselves, and SQLite does not wait for that by itself. */
	struct error *error = NULL;
	for (int tries = 0; tries < 100; tries++) {
		error_free(error);
		error = db_exec(output->db, sql_leave_wal);
		if (!error || error->code != EBUSY)
			break;
		usleep(50000);
	}
	if (error && error->code == EBUSY) {
		/* The capture is whole, and the reader that is in the way folds the WAL in. */
		error_free(TAKE(error));
		sqlite3_wal_checkpoint(output->db->handle, NULL);
	}
	db_close(TAKE(output->db));
	return error;
}

struct error *output_commit(struct output *output)
{
	if (output->mode == OUTPUT_BULK)
		TRY(install(output));
	output_confirm(output);
	return output->mode == OUTPUT_LIVE ? leave_wal(output) : NULL;
}

void output_confirm(struct output *output)
{
	if (output->displaced)
		unlink(output->displaced);
	free(TAKE(output->displaced));
	output->on_trial = false;
}

static void withdraw(struct output *output)
{
	if (!output->temporary) {
		unlink(output->path);
		error_free(move_side_files(output->path, NULL));
	}
	if (output->kept_old && rename(output->old_path, output->path) == 0)
		error_free(move_side_files(output->old_path, output->path));
	if (output->displaced)
		rename(output->displaced, output->old_path);
}

void output_close(struct output *output)
{
	if (!output)
		return;
	db_close(output->db);
	if (output->on_trial)
		withdraw(output);
	if (output->temporary) {
		unlink(output->temporary);
		error_free(move_side_files(output->temporary, NULL));
	}
	if (output->fd >= 0)
		close(output->fd);
	free(output->displaced);
	free(output->temporary);
	free(output->old_path);
	free(output->path);
	free(output);
}
