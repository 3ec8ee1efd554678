/* Bytes from a file, a pipe or standard input. Messages do not repeat the path. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <sys/types.h>

#include "base/error.h"

struct input {
	int fd;
	bool seekable;
	uint64_t size;	     /* 0 unless it is seekable */
	int64_t modified_at; /* seconds since 1970 */
	uid_t owner;
};

/* "-" is standard input. */
MUST_CHECK struct error *input_open(struct input *input, const char *path);
/* For a path that the user did not name, which must not be able to block us. */
MUST_CHECK struct error *input_open_regular(struct input *input, const char *path);
void input_close(struct input *input);

/* From the current position. *got is short only at the end. */
MUST_CHECK struct error *input_read(const struct input *input, void *bytes, size_t size,
				    size_t *got);
MUST_CHECK struct error *input_read_at(const struct input *input, uint64_t offset, void *bytes,
				       size_t size);
/* Copies a pipe to an unnamed file in $TMPDIR, after the `start` that was read from it already. */
MUST_CHECK struct error *input_make_seekable(struct input *input, const void *start, size_t size);
