/* A process's title, cgroup and inner pid, which anybody may read. */
#include <stdio.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "collector/process/proc/proc.h"

/* A program that sets its title pads it with NULs or spaces, over its old arguments. */
static void read_title(pid_t pid, char *title, size_t room)
{
	AUTO_FREE char *words = NULL;
	size_t size = 0;
	error_free(proc_command_line(pid, &words, &size));
	for (size_t i = 0; i < size; i++)
		if (!words[i])
			words[i] = ' ';
	while (size && words[size - 1] == ' ')
		size--;
	snprintf(title, room, "%.*s", (int)size, words ?: "");
	text_repair(title);
}

/* Of cgroup v1's hierarchies, systemd uses its own, and container runtimes all. */
static void read_cgroup(pid_t pid, char *cgroup, size_t room)
{
	static const char *const hierarchies[] = { "0::", ":name=systemd:", ":perf_event:" };
	AUTO_FREE char *text = NULL;
	error_free(file_read(&text, NULL, "/proc/%d/cgroup", pid));
	struct cursor path = { 0 };
	for (size_t i = 0; text && i < COUNT_OF(hierarchies); i++) {
		struct cursor line = proc_status_line(text, hierarchies[i]);
		path = cursor_left(&line) > cursor_left(&path) ? line : path;
	}
	snprintf(cgroup, room, "%.*s", (int)cursor_left(&path),
		 path.at ? (const char *)path.at : "");
}

bool proc_read_identity(pid_t pid, struct process_identity *identity)
{
	*identity = (struct process_identity){ 0 };
	read_cgroup(pid, identity->cgroup, sizeof(identity->cgroup));
	AUTO_FREE char *status = NULL;
	error_free(file_read(&status, NULL, "/proc/%d/status", pid));
	struct cursor pids = proc_status_line(status ?: "", "\nNSpid:");
	for (int depth = 0; cursor_skip_spaces(&pids), cursor_left(&pids); depth++) {
		pid_t inner = (pid_t)cursor_number(&pids, 10);
		identity->inner_pid = depth ? inner : 0;
	}
	/* Last, since it is empty once the process exits, when its cgroup can change too. */
	read_title(pid, identity->title, sizeof(identity->title));
	return *identity->title;
}
