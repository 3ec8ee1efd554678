/* Where -o sends a command's result: stdout, or a file that appears whole or not at all. */
#pragma once

#include <stdio.h>

#include "base/cleanup.h"
#include "base/error.h"

/* Starts zeroed. */
struct output_file {
	FILE *stream;
	const char *path;
	char *temporary;
};

/*
 * NULL and "-" are standard output. A new file has mode 0600, like the capture that it reveals.
 * Refuses to replace `input` or what schema/precious.h guards, and to follow a symbolic link to a
 * file.
 */
MUST_CHECK struct error *output_file_open(struct output_file *file, const char *path,
					  const char *input);
MUST_CHECK struct error *output_file_commit(struct output_file *file);
void output_file_close(struct output_file *file);
#define AUTO_OUTPUT_FILE CLEANUP(output_file_close)
