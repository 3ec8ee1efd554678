/* The environment that makes a program load the tracker. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* Owns its strings. Once built, the last item is NULL. */
typedef VEC(char *) environment;

/*
 * Copies ours, with the library first in LD_PRELOAD, and a variable that tells it its job. Fails,
 * saying why, if the library is missing or the loader could not be told its path.
 */
MUST_CHECK struct error *environment_build(environment *variables, const char *program_folder,
					   const char *variable, const char *value);
void environment_clear(environment *variables);
