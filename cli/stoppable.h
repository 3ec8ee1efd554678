/*
 * Names a capture in a child process, so that a signal can end that at once, even in the midst of a
 * call into libdwarf, SQLite or curl. The child writes in one transaction, which is then not
 * committed. No connection to the capture may be open across the fork.
 */
#pragma once

#include "schema/db.h"

/* Runs in the child. Only its error and what it prints come back. */
typedef struct error *stoppable_job(void *context);

/*
 * The signals that can stop the job are blocked from now on. One that came is still pending on
 * return, so that the caller can first put the capture in order. It must also do that after an
 * error with the code ECHILD: the child crashed, or was killed by someone else.
 */
MUST_CHECK struct error *stoppable_run(stoppable_job *job, void *context, bool *was_stopped);
/* For the job: once `db` begins to commit, it is too late to stop. */
void stoppable_until_commit(struct db *db);
/* Ends the process by a pending signal, if there is one, as a shell expects. */
void stoppable_obey_signal(void);
