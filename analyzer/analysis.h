/* Names what a capture holds: fills the tables of schema/names.sql. */
#pragma once

#include "base/notes.h"
#include "schema/db.h"

/* A module that the recorder still has open: right even if it has been deleted or replaced. */
struct analysis_file {
	int64_t module_id;
	int fd; /* stays the caller's */
};

struct analysis_options {
	const char *symfs;
	const struct analysis_file *files;
	size_t file_count;
	const char *const *wrappers; /* more allocator wrappers to look through */
	size_t wrapper_count;
};

/* Replaces the names in a writable capture, in one transaction. */
MUST_CHECK struct error *analysis_run(struct db *db, const struct analysis_options *options);
/* What stood in the way of names, then one line on how many samples have them. */
MUST_CHECK struct error *analysis_summarise(struct db *db, struct notes *notes);
/* Opens a capture for reading. If it was not analysed, that is done now, in memory. */
MUST_CHECK struct error *analysis_open(const char *path, struct db **db);
