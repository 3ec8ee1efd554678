#include "analyzer/names/find_binary.h"

#include <sys/auxv.h>
#include <sys/stat.h>

#include "analyzer/names/dwarf/debuginfod.h"
#include "analyzer/names/dwarf/search.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

enum binary_match {
	MISSING,
	UNPROVEN,
	DIFFERENT,
	SAME,
};

/* Without a build id: by what the recorder saw of the file, or what perf.data says of it. */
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
	return judge_by_status(module, elf_file_fd(elf));
}

static struct elf_file *open_held(struct naming *naming, const struct named_module *module)
{
	const struct analysis_options *options = naming->options;
	for (size_t i = 0; i < options->file_count; i++)
		if (options->files[i].module_id == module->id)
			return search_open_fd(&naming->arena, file_duplicate(options->files[i].fd));
	return NULL;
}

static struct elf_file *open_own_vdso(struct arena *arena)
{
	const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	struct elf_file *elf = NULL;
	struct error *error =
		image ? elf_file_from_bytes(
				image, image->e_shoff + image->e_shnum * sizeof(Elf64_Shdr), &elf)
		      : NULL;
	arena_check(arena, error != &error_no_memory);
	error_free(error);
	return elf;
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
	module->problem = arena_format(
		&naming->arena,
		"%s %s, so its code and data have no names: put the recorded file under DIR and run "
		"`loadstone analyze --symfs DIR`",
		module->path, cause);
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
	const char *path = symfs ? arena_format(&naming->arena, "%s%s", symfs, module->path) : NULL;
	struct elf_file *elf = search_open(&naming->arena, path);
	if (elf)
		module->problem = arena_format(
			&naming->arena, "%s was recorded without a build id: %s is taken on trust",
			module->path, path);
	return elf;
}

static struct elf_file *find_on_disk(struct naming *naming, struct hunt *hunt, const char *id)
{
	struct arena *arena = &naming->arena;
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

struct elf_file *find_binary(struct naming *naming, struct named_module *module)
{
	struct arena *arena = &naming->arena;
	struct hunt hunt = { module };
	bool is_provable = module->build_id || module->mtime_ns;
	const char *id = search_is_build_id(module->build_id) ? module->build_id : NULL;

	/* Even a held file is checked: one that is overwritten changes under its descriptor. */
	struct elf_file *elf = open_held(naming, module);
	if (is_provable)
		elf = verified(&hunt, elf);
	elf = elf ?: find_on_disk(naming, &hunt, id);
	if (!elf && !is_provable)
		elf = vouched_for(naming, module);
	if (!elf && id && text_equal(module->path, "[vdso]"))
		elf = verified(&hunt, open_own_vdso(arena));
	if (!elf && id && module->path[0] == '/')
		elf = verified(&hunt, search_open_fd(arena, debuginfod_fetch("executable", id)));
	if (!elf && module->path[0] == '/')
		explain(naming, module, hunt.closest);
	return elf;
}
