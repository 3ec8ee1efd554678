/* Opens a process's perf map, unless it may be someone else's: anybody can write to /tmp. */
#pragma once

#include "collector/process/inspector.h"
#include "collector/process/jit/perf_map.h"

enum perf_map_state {
	PERF_MAP_MISSING,
	PERF_MAP_UNREADABLE,
	PERF_MAP_IRREGULAR,
	PERF_MAP_FOREIGN,
	PERF_MAP_STALE,
	PERF_MAP_LATER,
	PERF_MAP_READ,
};

struct perf_map_file {
	struct temporary_folder folder;
	int64_t earliest_ns, latest_ns; /* since 1970: when the process can have written it */
	int fd;				/* kept, since some programs delete it; or -1 */
	enum perf_map_state state;
};

void perf_map_file_close(struct perf_map_file *file);
/* Brings `map` up to date with the file. */
MUST_CHECK struct error *perf_map_file_read(struct perf_map_file *file, struct perf_map *map,
					    uint64_t now_ns);
/* What to say after the file's name when it named nothing. */
const char *perf_map_file_excuse(enum perf_map_state state);
