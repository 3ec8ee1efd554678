/* The input is a perf map, which is read when half of it is there, and again when all is. */
#include <sys/mman.h>

#include "collector/process/jit/perf_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("map", 0);
	CLEANUP(map_clear) struct map names = MAP_OF_STRINGS(const char *);
	CLEANUP(perf_map_clear) struct perf_map map;
	perf_map_init(&map, &names);
	for (size_t halves = 1; halves <= 2; halves++)
		if (pwrite(fd, data, size * halves / 2, 0) >= 0)
			error_free(perf_map_read(&map, fd, halves));
	VEC_FOREACH(line, &map.lines) {
		bool is_listed;
		perf_map_first_name(&map, line->start);
		perf_map_name(&map, line->end - 1, line->by_ns, &is_listed);
		if (!is_listed)
			abort();
	}
	return 0;
}
