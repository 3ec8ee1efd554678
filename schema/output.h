/* A new capture on its way to a path. What was there before is kept as PATH.old. */
#pragma once

#include "schema/db.h"

enum output_mode {
	OUTPUT_LIVE, /* at its path from the start, under WAL: survives a crash, can be read */
	OUTPUT_BULK, /* unjournalled under a temporary name until it is committed */
};

struct output;

/*
 * The file has mode 0600 and the schema. Refuses symlinks, paths that are being recorded, and what
 * precious.h guards.
 */
MUST_CHECK struct error *output_create(const char *path, enum output_mode mode,
				       struct output **output);
struct db *output_db(struct output *output);
/*
 * These close the connection and open a new one, so that a forked process can write in between.
 * Resuming takes back what that has not committed. Suspending does nothing and returns false if
 * the file was moved, since only the present connection can reach it.
 */
MUST_CHECK bool output_suspend(struct output *output);
MUST_CHECK struct error *output_resume(struct output *output);
/* Leaves one plain file at the path. The connection is closed afterwards. */
MUST_CHECK struct error *output_commit(struct output *output);
/* A live output is on trial until this call: closing it puts back what was there before. */
void output_confirm(struct output *output);
/* Without a commit, a bulk output is removed and a confirmed live one stays as it is. */
void output_close(struct output *output);
DEFINE_AUTO(struct output, output_close);
