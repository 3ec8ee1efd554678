/* Keeps a mistyped -o from destroying a file that no command of ours could make again. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/*
 * Fails if `path` holds a perf.data file or a program, or is a side file of a capture. So it does
 * for a capture or another database, unless the caller `keeps_captures` under another name.
 */
MUST_CHECK struct error *precious_check(const char *path, bool keeps_captures);
