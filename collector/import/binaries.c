#include "collector/import/binaries.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/elf/elf_file.h"
#include "base/file.h"
#include "base/shortage.h"
#include "base/text.h"
#include "collector/process/kernel/kernel_names.h"
#include "collector/process/kernel/running_kernel.h"

/* Frees `path`, which is NULL if there was no memory to build it. */
static int open_build(char *path, const char *build_id)
{
	if (!path) {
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
	int fd = symfs ? open_build(text_format("%s/%s", symfs, path), build_id) : -1;
	if (fd < 0 && symfs)
		fd = open_build(text_format("%s/%s", symfs, text_basename(path)), build_id);
	if (fd < 0)
		fd = open_build(strdup(path), build_id);
	if (fd < 0 && home && strlen(build_id) > 2)
		fd = open_build(text_format("%s/.debug/.build-id/%.2s/%s/%s", home, build_id,
					    build_id + 2,
					    text_equal(path, "[vdso]") ? "vdso" : "elf"),
				build_id);
	return fd;
}

bool binaries_find_kallsyms(void *context, const char *build_id, unsigned index,
			    struct kallsyms_source *source)
{
	const char *symfs = context, *home = getenv("HOME");
	char running[BUILD_ID_TEXT_BYTES];
	*source = (struct kallsyms_source){ .is_same_build = index > 0 };
	if (index == 0 && symfs)
		snprintf(source->path, sizeof(source->path), "%s" RUNNING_KALLSYMS, symfs);
	/* `perf record` keeps a copy there, and `perf archive` takes it along. */
	const char *cache = index == 1 ? symfs : index == 2 ? home : NULL;
	if (cache && *build_id)
		snprintf(source->path, sizeof(source->path), "%s%s/" KERNEL_MODULE "/%s/kallsyms",
			 cache, index == 1 ? "" : "/.debug", build_id);
	if (index == 3) {
		running_kernel_build_id(running);
		if (*build_id && text_equal(build_id, running))
			snprintf(source->path, sizeof(source->path), RUNNING_KALLSYMS);
	}
	return index <= 3;
}
