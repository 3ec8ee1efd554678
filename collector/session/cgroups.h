/* Finds the cgroups that a user names, in the hierarchy that perf events go by. */
#pragma once

#include "collector/process/inspector.h"

struct cgroup {
	int fd;
	char *folder;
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
