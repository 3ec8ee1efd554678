#include "collector/import/binaries.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/elf/elf_file.h"
#include "base/file.h"
#include "base/shortage.h"
#include "base/text.h"

static PRINTF_LIKE(2, 3) int open_build(const char *build_id, const char *path_format, ...)
{
	va_list args;
	va_start(args, path_format);
	char *path;
	int length = vasprintf(&path, path_format, args);
	va_end(args);
	if (length < 0) {
		shortage_note(ENOMEM);
		return -1;
	}
	AUTO_CLOSE int fd = file_open_regular(path);
	free(path);
	if (fd < 0)
		return -1;
	AUTO(elf_file_close) struct elf_file *file = NULL;
	error_free(elf_file_open(file_duplicate(fd), &file));
	return file && text_equal(elf_file_build_id(file), build_id) ? TAKE_FD(fd) : -1;
}

int binaries_find(void *context, const char *path, const char *build_id)
{
	const char *symfs = context, *home = getenv("HOME");
	int fd = symfs ? open_build(build_id, "%s/%s", symfs, path) : -1;
	if (fd < 0)
		fd = open_build(build_id, "%s", path);
	if (fd < 0 && home && strlen(build_id) > 2)
		fd = open_build(build_id, "%s/.debug/.build-id/%.2s/%s/elf", home, build_id,
				build_id + 2);
	return fd;
}
