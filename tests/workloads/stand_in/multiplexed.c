/* Preloaded, this makes events of minor faults read as if they had a counter for half the time. */
#include <stdbool.h>
#include <stdint.h>

#include "shim.h"

enum {
	MOST_DESCRIPTORS = 1 << 16,
	RUNNING_WORD = 2, /* after the count and the enabled time */
};

static bool is_multiplexed[MOST_DESCRIPTORS];

static long open_event(const long *words)
{
	long result = real_syscall(SYS_perf_event_open, words);
	if (result >= 0 && result < MOST_DESCRIPTORS)
		is_multiplexed[result] = ((struct perf_event_attr *)words[0])->config ==
					 PERF_COUNT_SW_PAGE_FAULTS_MIN;
	return result;
}

int close(int fd)
{
	if (fd >= 0 && fd < MOST_DESCRIPTORS)
		is_multiplexed[fd] = false;
	return (int)syscall(SYS_close, fd);
}

ssize_t read(int fd, void *buffer, size_t size)
{
	ssize_t result = syscall(SYS_read, fd, buffer, size);
	if (result > 0 && fd < MOST_DESCRIPTORS && is_multiplexed[fd])
		((uint64_t *)buffer)[RUNNING_WORD] /= 2;
	return result;
}
