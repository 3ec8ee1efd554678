/* Finds the cgroups that a user names, in any hierarchy, but first in that of perf events. */
#pragma once

#include "collector/process/inspector.h"

struct cgroup {
	int fd;
	char *folder;
	const char *path; /* the end of that, as /proc/PID/cgroup spells it */
};

typedef VEC(struct cgroup) cgroup_list;

/*
 * Each of the `names`, with commas between them, is a folder, a path as /proc/PID/cgroup gives it,
 * a systemd unit or a container's id. One that lies inside another is left out.
 */
MUST_CHECK struct error *cgroups_open(const char *names, cgroup_list *list);
void cgroups_close(cgroup_list *list);
/* Appends their processes, and those of the cgroups inside them. */
MUST_CHECK struct error *cgroups_list_processes(const cgroup_list *list, pid_list *pids);
/* Whether there were some, and all have been removed. */
bool cgroups_are_gone(const cgroup_list *list);
/*
 * False if the kernel cannot confine events to one of them: it lacks CONFIG_CGROUP_PERF, or no
 * controller has been enabled since it booted, as systemd and container runtimes would have done.
 */
bool cgroups_confine_events(const cgroup_list *list);
/* Whether the process is in one of the list. Leaves *is_member alone if it has exited. */
void cgroups_ask_member(const void *list, pid_t pid, bool *is_member);
