#include "analyzer/dwarf/search.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"

struct elf_file *search_open_fd(struct arena *arena, int fd)
{
	struct elf_file *file = NULL;
	struct error *error = fd < 0 ? NULL : elf_file_open(fd, &file);
	arena_check(arena, error != &error_no_memory);
	error_free(error);
	return file;
}

struct elf_file *search_open(struct arena *arena, const char *path)
{
	return path ? search_open_fd(arena, file_open_regular(path)) : NULL;
}

bool search_is_build_id(const char *text)
{
	return text && strlen(text) > 2 && !text[strspn(text, "0123456789abcdef")];
}

bool search_has_build_id(const struct elf_file *file, const char *build_id)
{
	const char *own = elf_file_build_id(file);
	if (!own || !build_id || !text_starts_with(build_id, own))
		return false;
	/* Old versions of perf pad short ids with zeros. */
	const char *rest = build_id + strlen(own);
	return !rest[strspn(rest, "0")];
}
