/* Opens perf's output in any of its forms: a file, a pipe, or a directory of files. */
#pragma once

#include "collector/import/header.h"
#include "collector/import/stream.h"

/* One run of records. `perf record --threads` writes one more for each ring. */
struct container_part {
	int fd;
	struct stream *stream;
	uint64_t latest_ns; /* for the reader's use */
};

struct container {
	VEC(struct container_part) parts;
	bool unfinished;     /* perf did not get to complete the header */
	bool features_cut;   /* the file ends before the last section of the header does */
	uint64_t size_bytes; /* of all parts; 0 if unknown */
};

/*
 * Fills `header` with all that comes ahead of the records. "-" is standard input. Messages do not
 * repeat the path. The container must be closed after a failure too.
 */
MUST_CHECK struct error *container_open(struct container *container, const char *path,
					struct header *header);
void container_close(struct container *container);
