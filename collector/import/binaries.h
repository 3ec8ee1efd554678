/* Finds local copies of a recording's binaries, for decoding the instructions of timer samples. */
#pragma once

#include "collector/process/module.h"

/* A module_finder: opens the very build that ran, or gives -1. `symfs` may be NULL. */
int binaries_find(void *symfs, const char *path, const char *build_id);
bool binaries_find_kallsyms(void *context, const char *build_id, unsigned index,
			    struct kallsyms_source *source);
