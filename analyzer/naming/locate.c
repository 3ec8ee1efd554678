#include "analyzer/naming/locate.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "analyzer/dwarf/debuginfod.h"
#include "analyzer/dwarf/search.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"

enum verdict {
	MISSING,
	UNPROVEN,
	DIFFERENT,
	SAME,
};

/* Without a build id: by what the recorder saw of the file, or what perf.data says of it. */
static enum verdict judge_by_status(const struct module *module, int fd)
{
	struct stat status;
	if (fstat(fd, &status))
		return UNPROVEN;
	if (module->mtime_ns) {
		int64_t mtime_ns =
			status.st_mtim.tv_sec * (int64_t)NS_PER_SECOND + status.st_mtim.tv_nsec;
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

static enum verdict judge(const struct module *module, const struct elf_file *elf)
{
	if (!elf)
		return MISSING;
	if (module->build_id)
		return search_has_build_id(elf, module->build_id) ? SAME : DIFFERENT;
	return judge_by_status(module, elf_file_fd(elf));
}

static struct elf_file *open_held(struct naming *naming, const struct module *module)
{
	const struct analysis_options *options = naming->options;
	for (size_t i = 0; i < options->file_count; i++)
		if (options->files[i].module_id == module->id)
			return search_open_fd(&naming->arena,
					      fcntl(options->files[i].fd, F_DUPFD_CLOEXEC, 0));
	return NULL;
}

static void explain(struct naming *naming, struct module *module, enum verdict verdict)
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

struct elf_file *locate_binary(struct naming *naming, struct module *module)
{
	struct arena *arena = &naming->arena;
	struct elf_file *elf = open_held(naming, module);
	/* A file that is overwritten in place changes under its descriptor. */
	enum verdict closest = judge(module, elf);
	if (closest == SAME || (elf && !module->build_id && !module->mtime_ns))
		return elf;
	elf_file_close(elf);

	const char *symfs = naming->options->symfs, *home = getenv("HOME");
	const char *id = search_is_build_id(module->build_id) ? module->build_id : NULL;
	const struct {
		const char *path;
		bool vouched; /* the user says that this is the file */
	} places[] = {
		{ symfs ? arena_format(arena, "%s/%s", symfs, module->path) : NULL, true },
		{ symfs ? arena_format(arena, "%s/%s", symfs, text_basename(module->path)) : NULL },
		{ module->path[0] == '/' ? module->path : NULL },
		{ symfs && id ? arena_format(arena, "%s/.build-id/%.2s/%s/elf", symfs, id, id + 2)
			      : NULL },
		{ home && id ? arena_format(arena, "%s/.debug/.build-id/%.2s/%s/%s", home, id,
					    id + 2, module->path[0] == '[' ? "vdso" : "elf")
			     : NULL },
	};
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		elf = search_open(arena, places[i].path);
		enum verdict verdict = judge(module, elf);
		if (verdict != SAME && elf && places[i].vouched && !module->build_id &&
		    !module->mtime_ns) {
			module->problem = arena_format(
				arena, "%s was recorded without a build id: %s is taken on trust",
				module->path, places[i].path);
			verdict = SAME;
		}
		if (verdict == SAME)
			return elf;
		closest = MAX(closest, verdict);
		elf_file_close(elf);
	}
	elf = id ? search_open_fd(arena, debuginfod_fetch("executable", id)) : NULL;
	if (judge(module, elf) == SAME)
		return elf;
	elf_file_close(elf);
	if (module->path[0] == '/')
		explain(naming, module, closest);
	return NULL;
}
