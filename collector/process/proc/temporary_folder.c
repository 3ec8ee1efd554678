/* Where a process's own /tmp is, and what a file that it wrote there would look like. */
#include <fcntl.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "collector/process/proc/proc.h"

enum {
	FIELDS_BEFORE_START_TIME = 19, /* in /proc/PID/stat, after the name */
};

/* The numbers of a line in /proc/PID/status. */
static struct cursor status_line(const char *status, const char *label)
{
	const char *line = strstr(status, label);
	return line ? cursor_over(line + strlen(label), strcspn(line + strlen(label), "\n"))
		    : cursor_over(NULL, 0);
}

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
	AUTO_FREE char *text = NULL;
	error_free(file_read(&text, NULL, "/proc/%d/stat", pid));
	const char *name_end = text ? strrchr(text, ')') : NULL;
	struct cursor fields = cursor_over(name_end, name_end ? strlen(name_end) : 0);
	for (int i = 0; i <= FIELDS_BEFORE_START_TIME; i++)
		cursor_until(&fields, ' ');
	uint64_t ticks = cursor_number(&fields, 10);
	struct timespec up;
	if (fields.failed || clock_gettime(CLOCK_BOOTTIME, &up))
		return 0;
	int64_t booted_ns = clock_wall_ns() - up.tv_sec * (int64_t)NS_PER_SECOND - up.tv_nsec;
	return booted_ns + (int64_t)(ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK)));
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
		struct cursor users = status_line(status, "\nUid:");
		folder->users[1] = (uid_t)last_number(users, geteuid());
		cursor_skip_spaces(&users);
		folder->users[0] = (uid_t)cursor_number(&users, 10);
		folder->started_ns = start_time_ns(pid);
	}
	if (folder->fd < 0)
		folder->fd = open("/tmp", flags);
	else if (status)
		folder->pid = (pid_t)last_number(status_line(status, "\nNSpid:"), (uint64_t)pid);
}
