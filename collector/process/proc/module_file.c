#include "collector/process/proc/module_file.h"

#include <elf.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "collector/process/module.h"

/* Devices are not compared: overlayfs and btrfs show stat() other ones than perf. */
static bool has_inode(const char *path, uint64_t inode)
{
	struct stat status;
	return stat(path, &status) == 0 && status.st_ino == inode;
}

static struct elf_file *open_if_same(const char *path, const struct mapped_file *file)
{
	if (!*file->build_id && !has_inode(path, file->inode))
		return NULL;
	return module_open_elf(file_open_regular(path), file->build_id);
}

/* Every 64-bit process has the same vdso as we do. A copy in a file serves like any module. */
static struct elf_file *open_vdso(const struct mapped_file *file)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!header || file->start <= UINT32_MAX)
		return NULL;
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	AUTO_CLOSE int fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd < 0 || write(fd, header, size) != (ssize_t)size)
		return NULL;
	return module_open_elf(TAKE_FD(fd), "");
}

struct elf_file *module_file_open(const struct mapped_file *file, pid_t tid)
{
	if (text_equal(file->name, "[vdso]"))
		return open_vdso(file);
	char paths[3][PATH_MAX + 32];
	snprintf(paths[0], sizeof(*paths), "/proc/%d/root%s", tid, file->name);
	snprintf(paths[1], sizeof(*paths), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
		 file->start, file->start + file->size);
	snprintf(paths[2], sizeof(*paths), "/proc/%d/exe", tid);
	struct elf_file *elf = NULL;
	for (size_t i = 0; !elf && tid && i < COUNT_OF(paths); i++)
		elf = open_if_same(paths[i], file);
	return elf ? elf : open_if_same(file->name, file);
}

static bool names_the_file(const char *path, const struct mapped_file *file)
{
	AUTO(elf_file_close) struct elf_file *elf = open_if_same(path, file);
	return elf || has_inode(path, file->inode);
}

bool module_file_name_is_path(const struct mapped_file *file, pid_t tid)
{
	char rooted[PATH_MAX + 32];
	snprintf(rooted, sizeof(rooted), "/proc/%d/root%s", tid, file->name);
	return names_the_file(file->name, file) || names_the_file(rooted, file);
}
