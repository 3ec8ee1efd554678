#include "analyzer/names/find_binary.h"

#include <dirent.h>
#include <errno.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <zlib.h>

#include "analyzer/names/dwarf/debuginfod.h"
#include "analyzer/names/dwarf/search.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "base/shortage.h"
#include "base/text.h"

enum binary_match {
	MISSING,
	UNPROVEN,
	DIFFERENT,
	SAME,
};

bool find_binary_sum(const struct elf_file *elf, struct file_sum *sum)
{
	*sum = (struct file_sum){ 0 };
	uint8_t bytes[64 << 10];
	ssize_t size;
	while ((size = pread(elf_file_fd(elf), bytes, sizeof(bytes), sum->size)) > 0) {
		sum->checksum = (int64_t)crc32_z((uLong)sum->checksum, bytes, (size_t)size);
		sum->size += size;
	}
	if (size)
		shortage_note(errno);
	return !size;
}

static enum binary_match judge_by_sum(const struct named_module *module, const struct elf_file *elf)
{
	struct file_sum sum;
	if (!find_binary_sum(elf, &sum))
		return MISSING;
	return sum.size == module->sum.size && sum.checksum == module->sum.checksum ? SAME
										    : DIFFERENT;
}

/* Without a build id or a checksum: by what the recorder saw of the file, or what perf.data says of
 * it. */
static enum binary_match judge_by_status(const struct named_module *module, int fd)
{
	struct stat status;
	if (fstat(fd, &status))
		return UNPROVEN;
	if (module->mtime_ns) {
		int64_t mtime_ns = clock_ns_of(status.st_mtim);
		return status.st_size == module->size && mtime_ns == module->mtime_ns ? SAME
										      : DIFFERENT;
	}
	if (!module->recorded_here || !module->inode || !module->recorded_at)
		return UNPROVEN;
	/* A rebuilt file often gets its old inode back, so it must also be older than the run. */
	return (int64_t)status.st_ino == module->inode && status.st_mtime <= module->recorded_at
		       ? SAME
		       : DIFFERENT;
}

static enum binary_match judge(const struct named_module *module, const struct elf_file *elf)
{
	if (!elf)
		return MISSING;
	if (module->build_id)
		return search_has_build_id(elf, module->build_id) ? SAME : DIFFERENT;
	return module->sum.size ? judge_by_sum(module, elf)
				: judge_by_status(module, elf_file_fd(elf));
}

/* The recorder's descriptor for it, or -1. */
static int held_fd(const struct analysis_options *options, const struct named_module *module)
{
	for (size_t i = 0; i < options->file_count; i++)
		if (options->files[i].module_id == module->id)
			return options->files[i].fd;
	return -1;
}

static struct elf_file *open_held(struct naming *naming, const struct named_module *module)
{
	int fd = held_fd(naming->options, module);
	return fd < 0 ? NULL : search_open_fd(&naming->lasting, file_duplicate(fd));
}

static struct elf_file *open_bytes(struct arena *arena, const void *bytes, size_t size)
{
	struct elf_file *elf = NULL;
	struct error *error = bytes ? elf_file_from_bytes(bytes, size, &elf) : NULL;
	arena_check(arena, error != &error_no_memory);
	error_free(error);
	return elf;
}

static struct elf_file *open_stored(struct arena *arena, const char *hex)
{
	size_t size = strlen(hex) / 2;
	uint8_t *bytes = arena_allocate(arena, size, 1);
	for (size_t i = 0; bytes && i < size; i++) {
		struct cursor digits = cursor_over(hex + 2 * i, 2);
		bytes[i] = (uint8_t)cursor_number(&digits, 16);
	}
	return open_bytes(arena, bytes, size);
}

static struct elf_file *open_own_vdso(struct arena *arena)
{
	const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	return image ? open_bytes(arena, image,
				  image->e_shoff + image->e_shnum * sizeof(Elf64_Shdr))
		     : NULL;
}

static void explain(struct naming *naming, struct named_module *module, enum binary_match verdict)
{
	const char *cause = "was not found";
	if (verdict == DIFFERENT)
		cause = module->build_id ? "is not the build that was recorded (build-id mismatch)"
					 : "has changed since it was recorded";
	else if (verdict == UNPROVEN)
		cause = "was recorded without a build id, so the file here cannot be verified";
	module->differs = verdict == DIFFERENT && module->recorded_here;
	const char *download = search_is_build_id(module->build_id)
				       ? arena_format(&naming->lasting, ", or %s build id %s",
						      debuginfod_remedy(), module->build_id)
				       : NULL;
	module->problem = arena_format(
		&naming->lasting,
		"%s %s, so its code and data have no names: put the recorded file under DIR and run "
		"`loadstone analyze --symfs DIR`%s",
		module->path, cause, download ?: "");
}

struct hunt {
	struct named_module *module;
	enum binary_match closest;
};

/* Returns the file if it is the module, and else closes it. */
static struct elf_file *verified(struct hunt *hunt, struct elf_file *elf)
{
	enum binary_match verdict = judge(hunt->module, elf);
	hunt->closest = MAX(hunt->closest, verdict);
	if (verdict == SAME)
		return elf;
	elf_file_close(elf);
	return NULL;
}

/* Where nothing was recorded that could prove it, the user's word has to do. */
static struct elf_file *vouched_for(struct naming *naming, struct named_module *module)
{
	const char *symfs = naming->options->symfs;
	const char *path =
		symfs ? arena_format(&naming->lasting, "%s%s", symfs, module->path) : NULL;
	struct elf_file *elf = search_open(&naming->lasting, path);
	if (elf)
		module->problem =
			arena_format(&naming->lasting,
				     "%s was recorded without a build id: %s is taken on trust",
				     module->path, path);
	return elf;
}

static struct elf_file *find_on_disk(struct naming *naming, struct hunt *hunt, const char *id)
{
	struct arena *arena = &naming->lasting;
	const char *path = hunt->module->path, *symfs = naming->options->symfs;
	const char *home = getenv("HOME"), *cached = path[0] == '[' ? "vdso" : "elf";
	const char *const places[] = {
		symfs ? arena_format(arena, "%s/%s", symfs, path) : NULL,
		symfs ? arena_format(arena, "%s/%s", symfs, text_basename(path)) : NULL,
		path[0] == '/' ? path : NULL,
		symfs && id
			? arena_format(arena, "%s/.build-id/%.2s/%s/%s", symfs, id, id + 2, cached)
			: NULL,
		home && id ? arena_format(arena, "%s/.debug/.build-id/%.2s/%s/%s", home, id, id + 2,
					  cached)
			   : NULL,
	};
	struct elf_file *elf = NULL;
	for (size_t i = 0; !elf && i < COUNT_OF(places); i++)
		elf = verified(hunt, search_open(arena, places[i]));
	return elf;
}

/* Containers can have different builds at one path, so the folder may hold a root for each. */
static struct elf_file *find_in_roots(struct naming *naming, struct hunt *hunt, const char **root)
{
	struct arena *arena = &naming->lasting;
	const char *symfs = naming->options->symfs;
	DIR *folder = symfs ? opendir(symfs) : NULL;
	if (!folder)
		return NULL;
	struct elf_file *elf = NULL;
	for (const struct dirent *entry; !elf && (entry = readdir(folder));) {
		if (*entry->d_name == '.' || entry->d_type == DT_REG)
			continue;
		*root = arena_format(arena, "%s/%s", symfs, entry->d_name);
		const char *path =
			*root ? arena_format(arena, "%s/%s", *root, hunt->module->path) : NULL;
		elf = verified(hunt, search_open(arena, path));
	}
	*root = elf ? *root : NULL;
	closedir(folder);
	return elf;
}

/* A library is recorded as libz.so.1.2.13, but `ldd` lists it, and people copy it, as libz.so.1. */
static struct elf_file *find_by_short_name(struct naming *naming, struct hunt *hunt)
{
	const char *symfs = naming->options->symfs, *name = text_basename(hunt->module->path);
	struct elf_file *elf = NULL;
	for (const char *end = strstr(name, ".so.");
	     symfs && !elf && end && (end = strchr(end + 1, '.'));)
		elf = verified(hunt, search_open(&naming->lasting,
						 arena_format(&naming->lasting, "%s/%.*s", symfs,
							      (int)(end - name), name)));
	return elf;
}

static bool is_provable(const struct named_module *module)
{
	return module->build_id || module->sum.size || module->mtime_ns;
}

bool find_binary_is_only_held(struct naming *naming, const struct named_module *module)
{
	int fd = held_fd(naming->options, module);
	AUTO(elf_file_close) struct elf_file *elf = search_open(&naming->lasting, module->path);
	/* By its status, so that a large file without a build id is not read once more. */
	return fd >= 0 && (elf && !module->build_id ? judge_by_status(module, elf_file_fd(elf))
						    : judge(module, elf)) != SAME;
}

struct elf_file *find_binary(struct naming *naming, struct named_module *module)
{
	struct arena *arena = &naming->lasting;
	struct hunt hunt = { module };
	const char *id = search_is_build_id(module->build_id) ? module->build_id : NULL;

	/* Even a held file is checked: one that is overwritten changes under its descriptor. */
	struct elf_file *elf = open_held(naming, module);
	if (!elf && module->image)
		elf = open_stored(arena, module->image);
	if (is_provable(module) && (id || !module->image))
		elf = verified(&hunt, elf);
	elf = elf ?: find_on_disk(naming, &hunt, id) ?: find_by_short_name(naming, &hunt) ?: find_in_roots(naming, &hunt, &module->root);
	if (!elf && !is_provable(module))
		elf = vouched_for(naming, module);
	if (!elf && id && text_equal(module->path, "[vdso]"))
		elf = verified(&hunt, open_own_vdso(arena));
	if (!elf && id && module->path[0] == '/' && !naming->options->symbols_only) {
		int fd = debuginfod_fetch("executable", id, module->path);
		elf = verified(&hunt, search_open_fd(arena, fd));
		module->was_downloaded = elf;
	}
	if (!elf && module->path[0] == '/')
		explain(naming, module, hunt.closest);
	return elf;
}
