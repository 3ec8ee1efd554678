/* Opening a capture that exists. output.h makes new ones. */
#pragma once

#include "schema/db.h"

enum {
	CAPTURE_APPLICATION_ID = 0x4c445354, /* "LDST" */
	CAPTURE_FORMAT_VERSION = 1,
};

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
 * Says so if the file is no capture, or is of a newer format. The views that the file holds are
 * not trusted: they are switched off, and temporary ones from views.sql stand in.
 */
MUST_CHECK struct error *capture_open(const char *path, enum capture_access access, struct db **db);
/* Makes the tables and views in an empty database. */
MUST_CHECK struct error *capture_create_schema(struct db *db);
/*
 * Hides the tables of names.sql and rollups.sql behind empty temporary ones of the
 * same names, so that a capture opened for reading can be analysed by the usual statements.
 */
MUST_CHECK struct error *capture_shadow_derived(struct db *db);
