/*
 * Any bytes as a perf.data file. A whole import costs hundreds of times more than reading the
 * container, so only inputs of some sizes go all the way into a capture.
 */
#include <stdio.h>
#include <sys/mman.h>

#include "collector/import/container.h"
#include "collector/import/import.h"
#include "collector/import/own_record.h"
#include "schema/capture.h"

enum {
	SIZES_PER_IMPORT = 251
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static struct error *read_container(const char *path, struct notes *notes)
{
	CLEANUP(header_clear) struct header header;
	CLEANUP(container_close) struct container container = { 0 };
	TRY(header_init(&header, notes));
	TRY(container_open(&container, path, &header));
	for (struct stream *stream = container.parts.items[0].stream;;) {
		struct stream_piece piece;
		TRY(stream_next(stream, &piece));
		if (stream_state(stream) != STREAM_OPEN)
			return NULL;
		TRY(own_record_read(&header, &piece));
	}
}

static struct error *import_whole(const char *path, struct notes *notes)
{
	AUTO(db_close) struct db *db = NULL;
	TRY(db_open_memory("fuzz", &db));
	TRY(capture_create_schema(db));
	struct import_result result;
	return import_run(&(struct import_options){ .path = path, .notes = notes }, db, &result);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("perf.data", MFD_CLOEXEC);
	if (fd < 0 || write(fd, bytes, size) != (ssize_t)size)
		abort();
	char path[32];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	CLEANUP(notes_clear) struct notes notes = { 0 };
	error_free(size % SIZES_PER_IMPORT ? read_container(path, &notes)
					   : import_whole(path, &notes));
	return 0;
}
