/* Finds ELF files and their debug information. Files returned are the caller's to close. */
#pragma once

#include "base/arena.h"
#include "base/elf/elf_file.h"

/* NULL if it is not there or is not ELF, and for a NULL path or a negative descriptor. */
struct elf_file *search_open(struct arena *arena, const char *path);
struct elf_file *search_open_fd(struct arena *arena, int fd);

/* Whether the text can be one, and so is safe in a path or a URL. */
bool search_is_build_id(const char *text);
bool search_has_build_id(const struct elf_file *file, const char *build_id);
