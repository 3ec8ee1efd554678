#include "collector/session/cgroups.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <mntent.h>
#include <sched.h>
#include <stdio.h>

#include "base/file.h"
#include "base/notes.h"
#include "base/number.h"
#include "base/text.h"
#include "collector/process/proc/proc.h"
#include "collector/source/kernel.h"

enum {
	SHORTEST_CONTAINER_ID = 12, /* as `docker ps` prints it */
};

DEFINE_AUTO(FTS, fts_close);

/* The perf_event controller is in the unified hierarchy, unless one of version 1 has taken it. */
static struct error *list_roots(struct notes *roots)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	if (!mounts)
		return error_errno(errno, "cannot read /proc/self/mounts");
	struct error *error = NULL;
	for (int rank = 0; rank < 3; rank++, rewind(mounts))
		for (const struct mntent *mount; !error && (mount = getmntent(mounts));)
			if (text_starts_with(mount->mnt_type, "cgroup") &&
			    rank == (hasmntopt(mount, "perf_event")	      ? 0
				     : text_equal(mount->mnt_type, "cgroup2") ? 1
									      : 2))
				error = notes_add(roots, "%s", mount->mnt_dir);
	endmntent(mounts);
	if (error || roots->lines.count)
		return error;
	return error_new(
		"no cgroups are mounted here; run `sudo mount -t cgroup2 none /sys/fs/cgroup`, or record on the host");
}

static struct error *open_tree(char *folder, FTS **tree)
{
	*tree = fts_open((char *[]){ folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	return *tree ? NULL : error_errno(errno, "cannot list %s", folder);
}

static const FTSENT *next_folder(FTS *tree)
{
	const FTSENT *entry;
	while ((entry = fts_read(tree)) && entry->fts_info != FTS_D)
		;
	return entry;
}

/* Runtimes wrap a container's id: docker-ID.scope, cri-containerd-ID.scope. */
static bool goes_by(const char *folder, const char *name)
{
	static const char *const endings[] = { "", ".service", ".scope", ".slice" };
	size_t length = strlen(name);
	const char *found = strstr(folder, name);
	if (!found)
		return false;
	/* The monitor that CRI-O and Podman run beside a container has its id too. */
	if (length >= SHORTEST_CONTAINER_ID && strspn(name, "0123456789abcdef") == length)
		return (found == folder || found[-1] == '-') && !strstr(folder, "conmon");
	for (size_t i = 0; found == folder && i < COUNT_OF(endings); i++)
		if (text_equal(folder + length, endings[i]))
			return true;
	return false;
}

static struct error *search(char *root, const char *name, char **folder)
{
	AUTO(fts_close) FTS *tree = NULL;
	TRY(open_tree(root, &tree));
	for (const FTSENT *entry; (entry = next_folder(tree));) {
		if (!entry->fts_level || !goes_by(entry->fts_name, name))
			continue;
		if (*folder)
			return error_new(
				"several cgroups go by '%s', such as %s and %s; give the whole path",
				name, *folder + strlen(root), entry->fts_path + strlen(root));
		TRY_ALLOC(*folder = strdup(entry->fts_path));
	}
	return NULL;
}

static bool is_within(const char *inner, const char *outer)
{
	size_t length = strlen(outer);
	return text_starts_with(inner, outer) && (!inner[length] || inner[length] == '/');
}

/* Leaves *folder NULL if this hierarchy has no such cgroup. */
static struct error *find_folder(char *root, const char *name, char **folder)
{
	/* A whole line of /proc/PID/cgroup: "0::/system.slice/x.service". */
	const char *path = strstr(name, ":/");
	name = path ? path + 1 : name;
	AUTO_FREE char *joined = text_format("%s/%s", is_within(name, root) ? "" : root, name);
	TRY_ALLOC(joined);
	*folder = realpath(joined, NULL);
	if (*folder && is_within(*folder, root))
		return NULL;
	free(TAKE(*folder));
	return search(root, name, folder);
}

static void cgroup_clear(struct cgroup *cgroup)
{
	close_at_exit(&cgroup->fd);
	free(cgroup->folder);
}

static struct error *add(const struct notes *roots, const char *name, cgroup_list *list)
{
	CLEANUP(cgroup_clear) struct cgroup new = { -1 };
	for (size_t i = 0; !new.folder &&i < roots->lines.count; i++) {
		TRY(find_folder(roots->lines.items[i], name, &new.folder));
		new.path = new.folder ? new.folder + strlen(roots->lines.items[i]) : NULL;
	}
	if (!new.folder)
		return error_code(
			ENOENT,
			"there is no cgroup '%s'; give a path as /proc/PID/cgroup has it, a running systemd unit or a container's id",
			name);
	for (size_t i = list->count; i--;) {
		if (is_within(new.folder, list->items[i].folder))
			return NULL;
		if (!is_within(list->items[i].folder, new.folder))
			continue;
		cgroup_clear(&list->items[i]);
		vec_remove(list, i, 1);
	}
	new.fd = open(new.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (new.fd < 0)
		return error_errno(errno, "cannot open the cgroup %s", new.folder);
	TRY_ALLOC(vec_push(list, new));
	new = (struct cgroup){ -1 };
	return NULL;
}

struct error *cgroups_open(const char *names, cgroup_list *list)
{
	AUTO_FREE char *words = strdup(names);
	TRY_ALLOC(words);
	CLEANUP(notes_clear) struct notes roots = { 0 };
	TRY(list_roots(&roots));
	char *rest;
	for (char *name = strtok_r(words, ",", &rest); name; name = strtok_r(NULL, ",", &rest))
		TRY(add(&roots, name, list));
	return list->count ? NULL : error_new("-G needs the name of a cgroup");
}

void cgroups_close(cgroup_list *list)
{
	VEC_FOREACH(cgroup, list)
		cgroup_clear(cgroup);
	vec_free(list);
}

/* A cgroup may be removed meanwhile, and one of threads has no list of processes. */
static struct error *list_members(const char *folder, pid_list *pids)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	error_free(file_read(&text, &size, "%s/cgroup.procs", folder));
	for (struct cursor rest = cursor_over(text, size); cursor_left(&rest);) {
		struct cursor line = cursor_until(&rest, '\n');
		pid_t pid = (pid_t)cursor_number(&line, 10);
		TRY_ALLOC(!pid || vec_push(pids, pid));
	}
	return NULL;
}

struct error *cgroups_list_processes(const cgroup_list *list, pid_list *pids)
{
	VEC_FOREACH(cgroup, list) {
		AUTO(fts_close) FTS *tree = NULL;
		TRY(open_tree(cgroup->folder, &tree));
		for (const FTSENT *entry; (entry = next_folder(tree));)
			TRY(list_members(entry->fts_path, pids));
	}
	return NULL;
}

bool cgroups_are_gone(const cgroup_list *list)
{
	VEC_FOREACH(cgroup, list)
		if (faccessat(cgroup->fd, "cgroup.procs", F_OK, 0) == 0 || errno != ENOENT)
			return false;
	return list->count;
}

bool cgroups_confine_events(const cgroup_list *list)
{
	struct perf_event_attr attr = kernel_least_event();
	VEC_FOREACH(cgroup, list) {
		AUTO_CLOSE int fd = kernel_open_in_cgroup(&attr, cgroup->fd, sched_getcpu(), -1);
		if (fd < 0)
			return false;
	}
	return true;
}

void cgroups_ask_member(const void *list, pid_t pid, bool *is_member)
{
	AUTO_FREE char *text = NULL;
	error_free(file_read(&text, NULL, "/proc/%d/cgroup", pid));
	struct proc_stat stat;
	if (!text || !proc_stat_read(pid, pid, &stat) || stat.has_exited)
		return;
	*is_member = false;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *path = strstr(line, ":/");
		VEC_FOREACH(cgroup, (const cgroup_list *)list)
			*is_member |= path && is_within(path + 1, cgroup->path);
	}
}
