/* Downloads by build id, where DEBUGINFOD_URLS is set and libdebuginfod is installed. */
#pragma once

/*
 * `what` is "debuginfo", "executable" or "source". `path` is the source file's, and else only for
 * showing progress. Returns a descriptor, or -1.
 */
int debuginfod_fetch(const char *what, const char *build_id, const char *path);
/* What the user can do so that a download gives a missing file, as words before its build id. */
const char *debuginfod_remedy(void);
