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
	const char *const *wrappers; /* to look through; if none, those that were recorded */
	size_t wrapper_count;
	bool reads_all_debug_info; /* also what too few samples need */
	bool symbols_only;	   /* quick and rough: no debug information, and no downloads */
};

/* Replaces the names in a writable capture, in one transaction. */
MUST_CHECK struct error *analysis_run(struct db *db, const struct analysis_options *options);
/*
 * The same for one capture after another of a single recording. What it has read of the binaries
 * stays in *kept, which starts as NULL, so each run reads only the code that is new.
 */
struct naming;
MUST_CHECK struct error *analysis_run_next(struct naming **kept, struct db *db,
					   const struct analysis_options *options);
void analysis_forget(struct naming *kept);
/*
 * The same for a user who asks again, with notes on the outcome. Unless it is forced, it keeps the
 * old names where they are better because a file has gone since: they could not be got back.
 */
MUST_CHECK struct error *analysis_repeat(struct db *db, const struct analysis_options *options,
					 bool force, struct notes *notes);
/* What stood in the way of names, then one line on how many samples have them. */
MUST_CHECK struct error *analysis_summarise(struct db *db, struct notes *notes);
/* Opens a capture for reading. If it was not analysed, that is done now, in memory. */
MUST_CHECK struct error *analysis_open(const char *path, struct db **db);
/* The same, with a folder of binaries and notes on those that are missing. Both may be NULL. */
MUST_CHECK struct error *analysis_open_with(const char *path, const char *symfs,
					    struct notes *notes, struct db **db);
/* Refuses a value of --symfs that is no folder. */
MUST_CHECK struct error *analysis_check_symfs(const char *symfs);
