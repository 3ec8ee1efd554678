#include "collector/process/jit/perf_map_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/shortage.h"

void perf_map_file_close(struct perf_map_file *file)
{
	close_at_exit(&file->fd);
	close_at_exit(&file->folder.fd);
	file->fd = file->folder.fd = -1;
}

static enum perf_map_state judge(const struct perf_map_file *file, const struct stat *status)
{
	const struct temporary_folder *folder = &file->folder;
	if (!S_ISREG(status->st_mode))
		return PERF_MAP_IRREGULAR;
	if (folder->is_trusted)
		return PERF_MAP_READ;
	if (status->st_uid && status->st_uid != folder->users[0] &&
	    status->st_uid != folder->users[1])
		return PERF_MAP_FOREIGN;
	double written_ns =
		(double)status->st_mtim.tv_sec * NS_PER_SECOND + (double)status->st_mtim.tv_nsec;
	return written_ns < (double)file->earliest_ns ? PERF_MAP_STALE
	       : written_ns > (double)file->latest_ns ? PERF_MAP_LATER
						      : PERF_MAP_READ;
}

/* Keeps the file that it had, if the name now leads to none that can be used. */
static void reopen(struct perf_map_file *file)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/self/fd/%d/perf-%d.map", file->folder.fd,
		 file->folder.pid);
	struct stat status;
	/* Checked before opening too, since merely opening a device can act on it. */
	if (file->folder.fd < 0 || lstat(path, &status))
		return;
	file->state = judge(file, &status);
	if (file->state == PERF_MAP_IRREGULAR || file->state == PERF_MAP_FOREIGN)
		return;
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0) {
		shortage_note(errno);
		file->state = PERF_MAP_UNREADABLE;
		return;
	}
	close_at_exit(&file->fd);
	file->fd = fd;
}

struct error *perf_map_file_read(struct perf_map_file *file, struct perf_map *map, uint64_t now_ns)
{
	reopen(file);
	struct stat status;
	if (file->fd < 0 || fstat(file->fd, &status))
		return perf_map_read(map, -1, now_ns);
	file->state = judge(file, &status);
	/* The process may yet append to it. */
	if (file->state == PERF_MAP_STALE)
		perf_map_skip(map, file->fd, (uint64_t)status.st_size);
	return perf_map_read(map, file->state == PERF_MAP_READ ? file->fd : -1, now_ns);
}

const char *perf_map_file_excuse(enum perf_map_state state)
{
	static const char *const excuses[] = {
		[PERF_MAP_MISSING] = "was not found",
		[PERF_MAP_UNREADABLE] = "cannot be read",
		[PERF_MAP_IRREGULAR] = "is not a regular file",
		[PERF_MAP_FOREIGN] = "belongs to another user",
		[PERF_MAP_STALE] = "is older than the process",
		[PERF_MAP_LATER] = "was written after the process had ended",
		[PERF_MAP_READ] =
			"does not list that code, or lists several functions in its place",
	};
	return excuses[state];
}
