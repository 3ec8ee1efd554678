#include "analyzer/names/dwarf/search.h"

#include <string.h>
#include <zlib.h>

#include "analyzer/names/dwarf/debuginfod.h"
#include "base/file.h"
#include "base/number.h"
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

#define PATH(...) arena_format(search->arena, __VA_ARGS__)

static const char SYSTEM_FOLDER[] = "/usr/lib/debug";

static const char *in_symfs(const struct search *search, const char *path)
{
	return search->symfs && path ? PATH("%s/%s", search->symfs, path) : NULL;
}

/* A name relative to the folder that holds `neighbour`. */
static const char *beside(const struct search *search, const char *neighbour, const char *name)
{
	if (!name || name[0] == '/')
		return name;
	return PATH("%.*s%s", (int)(text_basename(neighbour) - neighbour), neighbour, name);
}

/* What proves that a file is the wanted one: its build id, else its checksum. */
struct proof {
	const char *build_id;
	uint32_t checksum;
};

static struct elf_file *proven(const struct search *search, struct elf_file *candidate,
			       const struct proof *proof)
{
	AUTO(elf_file_close) struct elf_file *file = candidate;
	if (!file || (proof->build_id && !search_has_build_id(file, proof->build_id)))
		return NULL;
	CLEANUP(sections_close) struct debug_sections sections;
	sections_open(&sections, search->arena, elf_file_fd(file));
	if (!sections_find(&sections, ".debug_info") && !sections_find(&sections, ".debug_str"))
		return NULL;
	return proof->build_id || crc32_z(0, sections.image, sections.image_size) == proof->checksum
		       ? TAKE(file)
		       : NULL;
}

/* Tries each path under --symfs, then as it is. */
static struct elf_file *first_proven(const struct search *search, const char *const *paths,
				     size_t count, const struct proof *proof, const char **found)
{
	for (size_t i = 0; i < 2 * count; i++) {
		const char *path = i < count ? in_symfs(search, paths[i]) : paths[i - count];
		struct elf_file *file =
			path && (i < count || path[0] == '/')
				? proven(search, search_open(search->arena, path), proof)
				: NULL;
		if (file) {
			*found = path;
			return file;
		}
	}
	return NULL;
}

static struct elf_file *by_build_id(const struct search *search, const char *id, const char **found)
{
	if (!search_is_build_id(id))
		return NULL;
	const char *home = getenv("HOME");
	const char *const paths[] = {
		PATH("%s/.build-id/%.2s/%s.debug", SYSTEM_FOLDER, id, id + 2),
		PATH(".build-id/%.2s/%s.debug", id, id + 2),
		home ? PATH("%s/.debug/.build-id/%.2s/%s/debug", home, id, id + 2) : NULL,
	};
	return first_proven(search, paths, COUNT_OF(paths), &(struct proof){ id }, found);
}

static struct elf_file *by_download(const struct search *search, const char *id)
{
	if (!search->may_download || !search_is_build_id(id))
		return NULL;
	return proven(
		search,
		search_open_fd(search->arena, debuginfod_fetch("debuginfo", id, search->path)),
		&(struct proof){ id });
}

static struct elf_file *by_name(struct search *search, struct debug_sections *sections,
				const char *id)
{
	const char *own = text_basename(search->path);
	struct cursor link = sections_read(sections, ".gnu_debuglink", 0);
	const char *name = cursor_string(&link);
	cursor_take(&link, align_up(strlen(name) + 1, sizeof(uint32_t)) - (strlen(name) + 1));
	struct proof proof = { id, cursor_u32(&link) };
	if (link.failed)
		name = id ? PATH("%s.debug", own) : NULL;
	const char *next_to = beside(search, search->path, name);
	if (!next_to)
		return NULL;
	const char *const paths[] = {
		next_to,
		beside(search, search->path, PATH(".debug/%s", name)),
		PATH("%s/%s", SYSTEM_FOLDER, next_to),
		name,
		/* An unstripped copy. */
		search->path,
		own,
	};
	return first_proven(search, paths, COUNT_OF(paths), &proof, &search->debug_path);
}

struct elf_file *search_debug_file(struct search *search, const struct elf_file *binary)
{
	CLEANUP(sections_close) struct debug_sections sections;
	sections_open(&sections, search->arena, elf_file_fd(binary));
	if (sections_find(&sections, ".debug_info"))
		return NULL;
	const char *id = elf_file_build_id(binary);
	return by_build_id(search, id, &search->debug_path)
		       ?: by_name(search, &sections, id) ?: by_download(search, id);
}

struct elf_file *search_alternate(const struct search *search, struct debug_sections *sections,
				  const char **wanted)
{
	enum {
		LONGEST_ID_BYTES = 64
	};
	struct cursor link = sections_read(sections, ".gnu_debugaltlink", 0);
	const char *name = cursor_string(&link), *found;
	*wanted = link.failed ? NULL : name;
	if (link.failed || cursor_left(&link) > LONGEST_ID_BYTES)
		return NULL;
	char id[2 * LONGEST_ID_BYTES + 1];
	text_hex(id, link.at, cursor_left(&link));
	/* A relative name counts from the debug file itself, not from a link to it. */
	AUTO_FREE char *real = search->debug_path ? realpath(search->debug_path, NULL) : NULL;
	const char *const paths[] = {
		beside(search, real ?: search->path, name),
		beside(search, search->path, text_basename(name)),
		text_basename(name),
	};
	return first_proven(search, paths, COUNT_OF(paths), &(struct proof){ id }, &found)
		       ?: by_build_id(search, id, &found) ?: by_download(search, id);
}

struct elf_file *search_package(const struct search *search)
{
	const char *path = PATH("%s.dwp", search->path);
	if (!path)
		return NULL;
	return search_open(search->arena, in_symfs(search, path))
		       ?: search_open(search->arena, in_symfs(search, text_basename(path)))
				  ?: search_open(search->arena, path);
}

struct elf_file *search_split(const struct search *search, const char *build_folder,
			      const char *name, size_t place)
{
	const char *built =
		name[0] == '/' || !build_folder ? name : PATH("%s/%s", build_folder, name);
	const char *const paths[SEARCH_SPLIT_PLACES] = {
		in_symfs(search, built),
		in_symfs(search, text_basename(name)),
		built,
		beside(search, search->path, text_basename(name)),
	};
	return search_open(search->arena, paths[place]);
}
