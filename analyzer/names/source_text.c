#include "analyzer/names/source_text.h"

#include <errno.h>
#include <sys/stat.h>

#include "analyzer/names/dwarf/debuginfod.h"
#include "analyzer/names/dwarf/lines.h"
#include "analyzer/names/dwarf/search.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

/* libiberty has it, but distributions do not install its header. */
void *md5_buffer(const char *buffer, size_t length, void *digest);

enum {
	LARGEST_SOURCE_BYTES = 32 << 20 /* SQLite's amalgamation has 9 MiB */
};

struct source_hunt {
	struct arena *arena;
	const struct line_file *wanted;
	int64_t built_ns;
	struct source_text *text;
	bool refused_one; /* a file was there, and `problem` says what was wrong with it */
};

/* A copy is newer than the build, so the earlier of the recorded file and the one here counts. */
static int64_t time_of_build(const struct named_module *module)
{
	struct stat status;
	if (fstat(elf_file_fd(module->binary->elf), &status))
		return module->mtime_ns;
	/* tar and HTTP drop the fraction of a second. */
	if (status.st_mtime == module->mtime_ns / (int64_t)NS_PER_SECOND)
		return module->mtime_ns;
	return MIN(clock_ns_of(status.st_mtim), module->mtime_ns ?: INT64_MAX);
}

static bool refuse(struct source_hunt *hunt, const char *path, const char *reason)
{
	if (!TAKE_OR(hunt->refused_one, true))
		hunt->text->problem = arena_format(hunt->arena, "%s %s", path, reason);
	return false;
}

static bool matches_checksum(const char *bytes, size_t size, const uint8_t *wanted)
{
	uint32_t digest[MD5_BYTES / sizeof(uint32_t)];
	md5_buffer(bytes, size, digest);
	return memcmp(digest, wanted, MD5_BYTES) == 0;
}

/* As compilers count lines: LF, CR LF and a lone CR each end one. */
static bool split_lines(struct source_hunt *hunt, const char *bytes, size_t size)
{
	AUTO_VEC VEC(const char *) lines = { 0 };
	char *at = arena_copy(hunt->arena, bytes, size + 1, 1);
	if (at && text_starts_with(at, "\xef\xbb\xbf")) /* a byte order mark */
		at += 3;
	while (at && *at) {
		if (!arena_check(hunt->arena, vec_push(&lines, at)))
			return false;
		char *end = at + strcspn(at, "\r\n");
		at = end + (text_starts_with(end, "\r\n") ? 2 : *end != 0);
		*end = 0;
	}
	hunt->text->lines = arena_copy(hunt->arena, lines.items, lines.count, sizeof(*lines.items));
	hunt->text->line_count = hunt->text->lines ? lines.count : 0;
	hunt->text->problem = NULL;
	return true;
}

static bool try_file(struct source_hunt *hunt, const char *path, int fd)
{
	struct stat status;
	if (fd < 0 || fstat(fd, &status))
		return refuse(hunt, path, "cannot be read");
	if (status.st_size > LARGEST_SOURCE_BYTES)
		return refuse(hunt, path, "is too large");
	if (!hunt->wanted->md5 && clock_ns_of(status.st_mtim) > hunt->built_ns)
		return refuse(hunt, path, "is newer than the binary, so its lines may have moved");
	size_t size = (size_t)status.st_size;
	AUTO_FREE char *bytes = calloc(size + 1, 1);
	if (!arena_check(hunt->arena, bytes))
		return false;
	if (pread(fd, bytes, size, 0) != status.st_size)
		return refuse(hunt, path, "cannot be read");
	if (hunt->wanted->md5 && !matches_checksum(bytes, size, hunt->wanted->md5))
		return refuse(hunt, path, "has changed since it was compiled (checksum mismatch)");
	if (!size || strlen(bytes) != size)
		return refuse(hunt, path, "holds no text");
	return split_lines(hunt, bytes, size);
}

static bool try_path(struct source_hunt *hunt, const char *path)
{
	if (!path)
		return false;
	AUTO_CLOSE int fd = file_open_regular(path);
	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return false;
	if (fd < 0 && (errno == EINVAL || errno == EISDIR))
		return refuse(hunt, path, "is not a regular file");
	return try_file(hunt, path, fd);
}

/* A server may offer the file as it is today, so it is checked like any other. */
static bool try_download(struct source_hunt *hunt, const struct named_module *module)
{
	const char *path = hunt->wanted->path;
	if (!module_is_remote(module) || !search_is_build_id(module->build_id) || path[0] != '/')
		return false;
	AUTO_CLOSE int fd = debuginfod_fetch("source", module->build_id, path);
	return fd >= 0 && try_file(hunt, path, fd);
}

static void find_text(struct source_hunt *hunt, const struct named_module *module,
		      const char *symfs)
{
	const char *path = hunt->wanted->path;
	if (symfs && try_path(hunt, arena_format(hunt->arena, "%s/%s", symfs, path)))
		return;
	/* Only a checksum shows that a relative path means the same from here. */
	if ((path[0] == '/' || hunt->wanted->md5) && try_path(hunt, path))
		return;
	/* The tree may have moved. Without a checksum, no namesake may replace a changed file. */
	for (const char *tail = path; symfs && *tail && (tail = strchr(tail + 1, '/'));)
		if ((hunt->wanted->md5 || !hunt->refused_one) &&
		    try_path(hunt, arena_format(hunt->arena, "%s%s", symfs, tail)))
			return;
	if (!try_download(hunt, module))
		refuse(hunt, path, "was not found");
}

const struct source_text *source_text_of(struct naming *naming, struct named_module *module,
					 const char *path)
{
	static const struct source_text unknown;
	const struct binary *binary = module_binary(naming, module);
	const struct debug_file *debug =
		path && binary && binary->debug ? debug_info_main_file(binary->debug) : NULL;
	struct line_file *file = debug ? lines_find_file(debug, path) : NULL;
	if (file && file->meaning)
		return file->meaning;
	struct arena *arena = file ? &naming->lasting : &naming->arena;
	struct source_text *text = path ? ARENA_NEW(arena, struct source_text) : NULL;
	if (!text)
		return &unknown;
	struct source_hunt hunt = { arena, file, .text = text };
	if (!file) {
		refuse(&hunt, path, "cannot be verified without the binary's debug information");
		return text;
	}
	hunt.built_ns = time_of_build(module);
	find_text(&hunt, module, module->root ?: naming->options->symfs);
	return file->meaning = text;
}

const char *source_text_line(struct naming *naming, struct named_module *module, const char *path,
			     int64_t line)
{
	const struct source_text *text = source_text_of(naming, module, path);
	return line > 0 && (uint64_t)line <= text->line_count ? text->lines[line - 1] : NULL;
}
