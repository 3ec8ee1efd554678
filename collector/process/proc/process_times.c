/* The CPU time that the kernel has booked to a process, which anybody may read. */
#include <unistd.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "collector/process/proc/proc.h"

enum {
	FIELDS_FROM_PARENT_TO_TIMES = 10
};

static struct cpu_time read_pair(struct cursor *fields)
{
	uint64_t tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
	cursor_skip_spaces(fields);
	uint64_t user_ticks = cursor_number(fields, 10);
	cursor_skip_spaces(fields);
	return (struct cpu_time){ user_ticks * tick_ns, cursor_number(fields, 10) * tick_ns };
}

bool proc_process_times(pid_t pid, struct process_times *times)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	error_free(file_read(&text, &size, "/proc/%d/stat", pid));
	struct proc_stat stat;
	if (!text || !proc_stat_parse(text, size, &stat))
		return false;
	const char *state = (const char *)memrchr(text, ')', size) + 1;
	struct cursor fields = cursor_over(state, size - (size_t)(state - text));
	cursor_skip_spaces(&fields);
	for (int field = 0; field <= FIELDS_FROM_PARENT_TO_TIMES; field++)
		cursor_until(&fields, ' ');
	times->parent = stat.parent;
	times->own = read_pair(&fields);
	times->reaped = read_pair(&fields);
	return !fields.failed;
}
