#include "collector/import/binaries.h"

#include <errno.h>
#include <string.h>

#include "base/elf/elf_file.h"
#include "base/file.h"
#include "base/shortage.h"
#include "base/text.h"

/* `path` is NULL if there was no memory to build it. */
static int open_build(const char *path, const char *build_id)
{
	if (!path)
		shortage_note(ENOMEM);
	AUTO_CLOSE int fd = path ? file_open_regular(path) : -1;
	if (fd < 0)
		return -1;
	AUTO(elf_file_close) struct elf_file *file = NULL;
	error_free(elf_file_open(file_duplicate(fd), &file));
	return file && text_equal(elf_file_build_id(file), build_id) ? TAKE_FD(fd) : -1;
}

static int open_under(const char *symfs, const char *path, const char *build_id)
{
	AUTO_FREE char *moved = text_format("%s/%s", symfs, path);
	return open_build(moved, build_id);
}

static int open_in_perf_cache(const char *build_id)
{
	const char *home = getenv("HOME");
	if (strlen(build_id) <= 2 || !home)
		return -1;
	AUTO_FREE char *cached =
		text_format("%s/.debug/.build-id/%.2s/%s/elf", home, build_id, build_id + 2);
	return open_build(cached, build_id);
}

int binaries_find(void *context, const char *path, const char *build_id)
{
	const char *symfs = context;
	int fd = symfs ? open_under(symfs, path, build_id) : -1;
	if (fd < 0)
		fd = open_build(path, build_id);
	return fd >= 0 ? fd : open_in_perf_cache(build_id);
}
