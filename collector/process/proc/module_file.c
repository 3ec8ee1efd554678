#include "collector/process/proc/module_file.h"

#include <elf.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

static const char deleted[] = " (deleted)";

static struct elf_file *open_elf(int fd)
{
	struct elf_file *elf = NULL;
	if (fd >= 0)
		error_free(elf_file_open(fd, &elf));
	return elf;
}

struct elf_file *module_file_with_build_id(int fd, const char *build_id)
{
	AUTO(elf_file_close) struct elf_file *elf = open_elf(fd);
	return elf && text_equal(elf_file_build_id(elf), build_id) ? TAKE(elf) : NULL;
}

/* Devices are not compared: overlayfs and btrfs show stat() other ones than perf. */
static bool has_inode(const char *path, uint64_t inode)
{
	struct stat status;
	return stat(path, &status) == 0 && status.st_ino == inode;
}

static struct elf_file *open_if_same(const char *path, const struct mmap_record *map)
{
	if (!map->build_id_size)
		return has_inode(path, map->inode) ? open_elf(file_open_regular(path)) : NULL;
	char build_id[2 * UINT8_MAX + 1];
	text_hex(build_id, map->build_id, map->build_id_size);
	return module_file_with_build_id(file_open_regular(path), build_id);
}

/* Every 64-bit process has the same vdso as we do. A copy in a file serves like any module. */
static struct elf_file *open_vdso(const struct mmap_record *map)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!header || map->start <= UINT32_MAX)
		return NULL;
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	AUTO_CLOSE int fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd < 0 || write(fd, header, size) != (ssize_t)size)
		return NULL;
	return open_elf(TAKE_FD(fd));
}

struct elf_file *module_file_open(const struct mmap_record *map, pid_t tid)
{
	if (text_equal(map->name, "[vdso]"))
		return open_vdso(map);
	char paths[3][PATH_MAX + 32];
	snprintf(paths[0], sizeof(*paths), "/proc/%d/root%s", tid, map->name);
	snprintf(paths[1], sizeof(*paths), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
		 map->start, map->start + map->size);
	snprintf(paths[2], sizeof(*paths), "/proc/%d/exe", tid);
	struct elf_file *elf = NULL;
	for (size_t i = 0; !elf && tid && i < COUNT_OF(paths); i++)
		elf = open_if_same(paths[i], map);
	return elf ? elf : open_if_same(map->name, map);
}

static bool names_the_file(const char *path, const struct mmap_record *map)
{
	AUTO(elf_file_close) struct elf_file *elf = open_if_same(path, map);
	return elf || has_inode(path, map->inode);
}

size_t module_file_path_length(const struct mmap_record *map, pid_t tid)
{
	size_t length = strlen(map->name);
	if (!text_ends_with(map->name, deleted))
		return length;
	char rooted[PATH_MAX + 32];
	snprintf(rooted, sizeof(rooted), "/proc/%d/root%s", tid, map->name);
	bool literal = tid && (names_the_file(map->name, map) || names_the_file(rooted, map));
	return literal ? length : length - strlen(deleted);
}
