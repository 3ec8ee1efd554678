/* Which samples a report is about. */
#pragma once

#include "base/notes.h"
#include "schema/db.h"

/* Each is the user's text, or NULL. */
struct filter {
	const char *captures, *pids, *tids; /* "12,15" */
	const char *time;     /* "1.5,300ms": since the start; either may be left out */
	const char *object;   /* a label, a variable, a name, a part of one, or "#" and an id */
	const char *type;     /* a name, with or without "struct", or a part of one */
	const char *function; /* see function_names.h */
	const char *comm;     /* a thread's name, or the first words of a process's title */
	const char *program;  /* its path, file name or build id */
	const char *cpus;     /* "0-3,8" */
};

/* Fails if a value is not well formed. */
MUST_CHECK struct error *filter_check(const struct filter *filter);
/* "--pid 12 --type node"; "" if it lets everything pass. The caller's to free. */
char *filter_describe(const struct filter *filter);
/*
 * Makes `filter`, `filtered_facts` and the others of report.h. Notes what matched nothing, and says
 * whether it had to read every sample.
 */
MUST_CHECK struct error *filter_apply(struct db *db, const struct filter *filter,
				      struct notes *notes, bool *read_rows);
/* Fills `chosen_objects` anew with what an --object matches. Nothing is filtered by that. */
MUST_CHECK struct error *filter_choose_objects(struct db *db, const char *name);
/* Removes them all. */
MUST_CHECK struct error *filter_remove(struct db *db);
