#pragma once

#include "base/error.h"

/*
 * Expands %h (the host), %p (our process id), %q{VARIABLE} and %% in the value of -o, so that each
 * rank of a parallel job writes its own file. *path is the caller's to free.
 */
MUST_CHECK struct error *output_path_expand(const char *pattern, char **path);
