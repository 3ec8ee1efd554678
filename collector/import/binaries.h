/* Finds local copies of a recording's binaries, for decoding the instructions of timer samples. */
#pragma once

#include "collector/import/header.h"

struct binaries {
	const char *symfs; /* or NULL */
	const struct header *header;
};

/* The pipeline's find_module: a descriptor of the very build that ran, or -1. */
int binaries_find(void *binaries, const char *path, const char *build_id);
