/* Where a process's own /tmp is, and what a file that it wrote there would look like. */
#include <fcntl.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "collector/process/proc/proc.h"

/* Gives `fallback` for an empty line. */
static uint64_t last_number(struct cursor line, uint64_t fallback)
{
	for (;;) {
		cursor_skip_spaces(&line);
		uint64_t number = cursor_number(&line, 10);
		if (line.failed)
			return fallback;
		fallback = number;
	}
}

static int64_t start_time_ns(pid_t pid)
{
	struct process_times times;
	struct timespec up;
	if (!proc_process_times(pid, false, &times) || clock_gettime(CLOCK_BOOTTIME, &up))
		return 0;
	return clock_wall_ns() - clock_ns_of(up) + (int64_t)times.started_ns;
}

void proc_open_temporary_folder(pid_t pid, struct temporary_folder *folder)
{
	const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/root/tmp", pid);
	*folder = (struct temporary_folder){ open(path, flags), pid, { geteuid(), geteuid() } };
	AUTO_FREE char *status = NULL;
	error_free(file_read(&status, NULL, "/proc/%d/status", pid));
	if (status) {
		struct cursor users = proc_status_line(status, "\nUid:");
		folder->users[1] = (uid_t)last_number(users, geteuid());
		cursor_skip_spaces(&users);
		folder->users[0] = (uid_t)cursor_number(&users, 10);
		folder->started_ns = start_time_ns(pid);
	}
	if (folder->fd < 0)
		folder->fd = open("/tmp", flags);
	else if (status)
		folder->pid =
			(pid_t)last_number(proc_status_line(status, "\nNSpid:"), (uint64_t)pid);
}
