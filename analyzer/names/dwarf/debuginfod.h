/* Downloads by build id, where DEBUGINFOD_URLS is set and libdebuginfod is installed. */
#pragma once

/* `what` is "debuginfo" or "executable". Returns a descriptor, or -1. */
int debuginfod_fetch(const char *what, const char *build_id);
