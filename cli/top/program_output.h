/*
 * What a launched program prints while the screen is ours. It gets a terminal of its own, so it
 * buffers as it always does, and a child that outlives us gets no SIGPIPE.
 *
 * Call order: open, before the fork; start, once signals are blocked; release; close.
 */
#pragma once

#include "analyzer/query/document.h"
#include "cli/top/job.h"

struct program_output {
	int streams[3]; /* the program's stdin, stdout and stderr */
	int master, slave, stop;
	struct job reader;
	pthread_mutex_t mutex; /* for the rest */
	VEC(char) kept;
	uint64_t dropped_bytes;
	bool passes_through;
};

MUST_CHECK struct error *program_output_open(struct program_output **output);
MUST_CHECK struct error *program_output_start(struct program_output *output, int bell);
/* How many bytes it has printed. */
uint64_t program_output_size(struct program_output *output);
/* Adds the last of those, a row for each line. */
MUST_CHECK struct error *program_output_describe(struct program_output *output,
						 struct document *document);
/* The screen is the user's again: prints what was kept, and from now on whatever comes. */
void program_output_release(struct program_output *output);
void program_output_close(struct program_output *output);
DEFINE_AUTO(struct program_output, program_output_close);
