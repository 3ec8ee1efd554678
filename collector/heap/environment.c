#include "collector/heap/environment.h"

#include <errno.h>
#include <limits.h>

#include "base/number.h"
#include "base/text.h"
#include "collector/preload/fix/fix_plan.h"
#include "collector/preload/protocol.h"

#define LOADER_OF_32_BITS "/lib/ld-linux.so.2"

/* From the program's folder: in the build tree, and installed. */
static const char *const library_folders[] = { ".", "../lib/loadstone" };

static bool holds_library(const char *folder, const char *subfolder)
{
	AUTO_FREE char *path = text_format("%s%s/" TRACKER_LIBRARY, folder, subfolder);
	return path && access(path, R_OK) == 0;
}

static struct error *find_folder(const char *program_folder, char folder[PATH_MAX])
{
	const char *path = program_folder ? program_folder : "/proc/self/exe";
	AUTO_FREE char *program = realpath(path, NULL);
	if (!program)
		return error_errno(errno, "cannot read %s", path);
	if (!program_folder)
		*strrchr(program, '/') = '\0';
	for (size_t i = 0; i < COUNT_OF(library_folders); i++) {
		AUTO_FREE char *candidate = text_format("%s/%s", program, library_folders[i]);
		TRY_ALLOC(candidate);
		if (holds_library(candidate, "") && realpath(candidate, folder))
			return NULL;
	}
	return error_new(TRACKER_LIBRARY " is neither in %s nor in ../lib/loadstone from there",
			 program);
}

/* Takes `variable`, which is NULL if memory ran out. */
static struct error *add(environment *variables, char *variable)
{
	if (variable && vec_push(variables, variable))
		return NULL;
	free(variable);
	return &error_no_memory;
}

/* The user's libraries stay. The tracker of an outer recording goes: two would see every call. */
static struct error *add_preload(environment *variables, const char *folder)
{
	AUTO_FREE char *list =
		text_format("LD_PRELOAD=%s%s" TRACKER_LIBRARY, folder, *folder ? "/" : "");
	AUTO_FREE char *old = strdup(getenv("LD_PRELOAD") ?: "");
	TRY_ALLOC(list && old);
	for (char *rest = old, *library; (library = strsep(&rest, ": "));) {
		if (!*library || text_equal(text_basename(library), TRACKER_LIBRARY))
			continue;
		AUTO_FREE char *shorter = TAKE(list);
		TRY_ALLOC(list = text_format("%s:%s", shorter, library));
	}
	return add(variables, TAKE(list));
}

static struct error *add_search_path(environment *variables, const char *folder)
{
	const char *old = getenv("LD_LIBRARY_PATH");
	bool has_old = old && *old;
	return add(variables, text_format("LD_LIBRARY_PATH=%s%s%s", has_old ? old : "",
					  has_old ? ":" : "", folder));
}

struct error *environment_build(environment *variables, const char *program_folder,
				const char *variable, const char *value)
{
	char home[PATH_MAX] = "";
	TRY(find_folder(program_folder, home));
	/* LD_PRELOAD cannot hold a space, but the search path can. */
	bool by_search = strchr(home, ' ');
	if (strpbrk(home, by_search ? ":;$" : ":$"))
		return error_new(
			"the loader cannot be given the path %s: move loadstone to one without ':', ';' or '$'",
			home);
	/* Only where it is needed: scripts expand it, and the loader makes a system call for it. */
	bool has_platforms = access(LOADER_OF_32_BITS, F_OK) == 0 &&
			     holds_library(home, OWN_PLATFORM) &&
			     holds_library(home, "/platforms/haswell");
	AUTO_FREE char *folder = text_format("%s%s", home, has_platforms ? ANY_PLATFORM : "");
	TRY_ALLOC(folder);

	for (char **old = environ; old && *old; old++)
		if (!text_starts_with(*old, "LD_PRELOAD=") &&
		    !text_starts_with(*old, SEGMENT_VARIABLE "=") &&
		    !text_starts_with(*old, PLAN_VARIABLE "=") &&
		    !(by_search && text_starts_with(*old, "LD_LIBRARY_PATH=")))
			TRY(add(variables, strdup(*old)));
	if (by_search)
		TRY(add_search_path(variables, folder));
	TRY(add_preload(variables, by_search ? "" : folder));
	TRY(add(variables, text_format("%s=%s", variable, value)));
	TRY_ALLOC(vec_push(variables, NULL));
	return NULL;
}

void environment_clear(environment *variables)
{
	VEC_FOREACH(variable, variables)
		free(*variable);
	vec_free(variables);
}
