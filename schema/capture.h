/* Opening a capture that exists. output.h makes new ones. */
#pragma once

#include "base/notes.h"
#include "schema/db.h"

enum capture_access {
	/*
	 * Never writes. One transaction stays open, so that a recording that is still going on is
	 * seen as one snapshot: nest with SAVEPOINT, not BEGIN.
	 */
	CAPTURE_READ,
	/* Refuses a capture that is being recorded, and recovers one whose recorder died. */
	CAPTURE_UPDATE,
};

/*
 * Says so if the file is no capture, or is of a newer format. One of an older format reads like
 * today's, but needs capture_upgrade before it is written. The views that the file holds are not
 * trusted: they are switched off, and temporary ones from row_views.sql stand in.
 */
MUST_CHECK struct error *capture_open(const char *path, enum capture_access access, struct db **db);
/* Takes back an update whose process was killed, and leaves one plain file. */
MUST_CHECK struct error *capture_recover(const char *path);
/* Adds those of views.sql. No report reads them, and they would add a tenth to its time. */
MUST_CHECK struct error *capture_add_public_views(struct db *db);
/* Rewrites a capture of an older format, whole or not at all, and notes that it did. */
MUST_CHECK struct error *capture_upgrade(struct db *db, struct notes *notes);
/* Makes the tables and views in an empty database. */
MUST_CHECK struct error *capture_create_schema(struct db *db);
/*
 * Hides the tables of names.sql and rollups.sql behind empty temporary ones of the
 * same names, so that a capture opened for reading can be analysed by the usual statements.
 */
MUST_CHECK struct error *capture_shadow_derived(struct db *db);
