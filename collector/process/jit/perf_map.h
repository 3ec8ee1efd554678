/*
 * One process's perf map: the file in which its JIT compiler lists "START SIZE NAME" for each piece
 * of code. An address can be listed again for other code, and lines have no times. So the file is
 * read as it grows, and each line is dated by the two readings that it came between.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"

enum {
	PERF_MAP_TAIL_BYTES = 128
};

struct perf_map_line {
	uint64_t start, end;
	uint64_t after_ns, by_ns; /* when it was written */
	const char *name;
};

struct perf_map {
	struct map *names; /* holds each name once, so that equal ones have one address */
	VEC(struct perf_map_line) lines;
	struct map pages; /* the lines that touch each page */
	size_t page_entries;
	bool is_cut; /* the rest of the file was too much to keep */

	/* How far it has been read. Other bytes before that point mean that it was written anew. */
	uint64_t offset, read_ns;
	char tail[PERF_MAP_TAIL_BYTES];
};

void perf_map_init(struct perf_map *map, struct map *names);
void perf_map_clear(struct perf_map *map);

/* Takes the lines that were added since the last reading. `fd` may be -1 if there is no file. */
MUST_CHECK struct error *perf_map_read(struct perf_map *map, int fd, uint64_t now_ns);
/* Passes over what the file holds now. */
void perf_map_skip(struct perf_map *map, int fd, uint64_t size);

/*
 * The name of the code that was at `address` then; NULL if lines that could apply differ, or if
 * none does. Only the latter leaves `is_listed` false.
 */
const char *perf_map_name(const struct perf_map *map, uint64_t address, uint64_t time_ns,
			  bool *is_listed);
/* For code that ran before it was listed: its name by the first reading that had the address. */
const char *perf_map_first_name(const struct perf_map *map, uint64_t address);
