/* The queries of contrib/queries/. Each starts with a comment line that says what it asks. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* By name, with dashes or underscores, with or without ".sql"; else suggests the nearest. */
MUST_CHECK struct error *queries_find(const char *name, const char **text);
void queries_list(FILE *out);
