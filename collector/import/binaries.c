#include "collector/import/binaries.h"

#include <fcntl.h>
#include <string.h>

#include "base/elf/elf_file.h"
#include "base/file.h"
#include "base/text.h"

/* Consumes `path`, which may be NULL. */
static int open_build(char *path, const char *build_id)
{
	AUTO_CLOSE int fd = path ? file_open_regular(path) : -1;
	free(path);
	if (fd < 0)
		return -1;
	AUTO(elf_file_close) struct elf_file *file = NULL;
	error_free(elf_file_open(fcntl(fd, F_DUPFD_CLOEXEC, 0), &file));
	return file && text_equal(elf_file_build_id(file), build_id) ? TAKE_FD(fd) : -1;
}

static char *path_in_perf_cache(const char *build_id)
{
	const char *home = getenv("HOME");
	if (strlen(build_id) <= 2 || !home)
		return NULL;
	return text_format("%s/.debug/.build-id/%.2s/%s/elf", home, build_id, build_id + 2);
}

int binaries_find(void *context, const char *path, const char *build_id)
{
	const char *symfs = context;
	int fd = -1;
	if (symfs)
		fd = open_build(text_format("%s/%s", symfs, path), build_id);

	if (fd < 0)
		fd = open_build(strdup(path), build_id);
	return fd >= 0 ? fd : open_build(path_in_perf_cache(build_id), build_id);
}
