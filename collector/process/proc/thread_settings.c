/* Where a thread may run and get memory, and how many pages balancing has moved for it. */
#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "collector/process/proc/proc.h"

enum {
	/* The kernel writes only the lines that a read asks for: two of numa_maps, as a rule. */
	POLICY_HEAD_BYTES = 80,
	MAPS_HEAD_BYTES = 1024,
	WALKED_AREAS = 3,
	MOST_WALKED_BYTES = 256 << 20,
};

/* Leaves "" if the text does not fit. */
static void copy_text(struct cursor text, char *buffer, size_t size)
{
	cursor_skip_spaces(&text);
	size_t length = cursor_left(&text) < size ? cursor_left(&text) : 0;
	cursor_copy(&text, buffer, length);
	buffer[length] = 0;
}

static struct cursor read_head(pid_t pid, pid_t tid, const char *name, char *buffer, size_t size)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", pid, tid, name);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? 0 : read(fd, buffer, size);
	return cursor_over(buffer, got > 0 ? (size_t)got : 0);
}

/* Whether the lowest areas are small parts of files, like a program's: they follow the thread. */
static bool starts_with_program(pid_t pid, pid_t tid)
{
	char buffer[MAPS_HEAD_BYTES];
	struct cursor rest = read_head(pid, tid, "maps", buffer, sizeof(buffer));
	for (int i = 0; i < WALKED_AREAS; i++) {
		struct cursor line = cursor_until(&rest, '\n');
		uint64_t start = cursor_number(&line, 16);
		if (!cursor_accept(&line, "-") ||
		    cursor_number(&line, 16) - start > MOST_WALKED_BYTES ||
		    (!i && !memchr(line.at, '/', cursor_left(&line))))
			return false;
	}
	return true;
}

/* numa_maps gives the thread's policy for each area that has none of its own. */
static void read_policy(pid_t pid, pid_t tid, struct thread_settings *settings)
{
	char buffer[POLICY_HEAD_BYTES];
	if (!starts_with_program(pid, tid))
		return;
	struct cursor line = read_head(pid, tid, "numa_maps", buffer, sizeof(buffer));
	cursor_until(&line, ' ');
	struct cursor policy = proc_take_policy(&line);
	if (cursor_left(&line))
		copy_text(policy, settings->memory_policy, sizeof(settings->memory_policy));
}

static int64_t read_moved_pages(pid_t pid, pid_t tid)
{
	AUTO_FREE char *text = NULL;
	error_free(file_read(&text, NULL, "/proc/%d/task/%d/sched", pid, tid));
	struct cursor line = proc_status_line(text ?: "", "\nnuma_pages_migrated ");
	cursor_until(&line, ':');
	cursor_skip_spaces(&line);
	uint64_t pages = cursor_number(&line, 10);
	return line.failed ? -1 : (int64_t)pages;
}

bool proc_read_settings(pid_t pid, pid_t tid, struct thread_settings *settings)
{
	AUTO_FREE char *status = NULL;
	error_free(file_read(&status, NULL, "/proc/%d/task/%d/status", pid, tid));
	if (!status || !strstr(status, "\nVmRSS:"))
		return false;
	*settings = (struct thread_settings){ .moved_pages = read_moved_pages(pid, tid) };
	copy_text(proc_status_line(status, "\nCpus_allowed_list:"), settings->cpus,
		  sizeof(settings->cpus));
	copy_text(proc_status_line(status, "\nMems_allowed_list:"), settings->memory_nodes,
		  sizeof(settings->memory_nodes));
	read_policy(pid, tid, settings);
	return true;
}
