/* Opens the very file that a live process has mapped, wherever its name leads by now. */
#pragma once

#include <sys/types.h>

#include "base/elf/elf_file.h"
#include "collector/perf/perf_record.h"

/* NULL if no way leads to an ELF file with the record's build id or inode. `tid` may be 0. */
struct elf_file *module_file_open(const struct mmap_record *map, pid_t tid);
/* How much of the name is the path: the kernel appends " (deleted)", but so can a user. */
size_t module_file_path_length(const struct mmap_record *map, pid_t tid);
/* Takes `fd`. NULL unless it is an ELF file with this build id. */
struct elf_file *module_file_with_build_id(int fd, const char *build_id);
