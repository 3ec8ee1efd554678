/* Any bytes as a perf.data file, all the way into a capture in memory. */
#include <stdio.h>
#include <sys/mman.h>

#include "collector/import/import.h"
#include "schema/capture.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static struct error *import_bytes(const uint8_t *bytes, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("perf.data", MFD_CLOEXEC);
	if (fd < 0 || write(fd, bytes, size) != (ssize_t)size)
		abort();
	char path[32];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);

	AUTO(db_close) struct db *db = NULL;
	TRY(db_open("fuzz", SQLITE_OPEN_READWRITE | SQLITE_OPEN_MEMORY, &db));
	TRY(capture_create_schema(db));
	CLEANUP(notes_clear) struct notes notes = { 0 };
	struct import_result result;
	return import_run(&(struct import_options){ .path = path, .notes = &notes }, db, &result);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	error_free(import_bytes(bytes, size));
	return 0;
}
