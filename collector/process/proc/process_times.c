/* The CPU time that the kernel has booked, which anybody may read. */
#include <unistd.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "collector/process/proc/proc.h"

enum {
	FIELDS_FROM_STATE_TO_FAULTS = 7, /* in /proc/PID/stat */
	FIELDS_FROM_TIMES_TO_START = 4,
	FIELDS_BEFORE_STEAL = 8, /* in /proc/stat */
};

static void skip_fields(struct cursor *fields, int count)
{
	while (count--) {
		cursor_skip_spaces(fields);
		cursor_until(fields, ' ');
	}
}

static uint64_t read_count(struct cursor *fields)
{
	cursor_skip_spaces(fields);
	return cursor_number(fields, 10);
}

static uint64_t read_ns(struct cursor *fields)
{
	return read_count(fields) * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

static struct cpu_time read_pair(struct cursor *fields, uint64_t faults)
{
	uint64_t user_ns = read_ns(fields);
	return (struct cpu_time){ user_ns, read_ns(fields), faults };
}

bool proc_process_times(pid_t id, bool is_thread, struct process_times *times)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	error_free(is_thread ? file_read(&text, &size, "/proc/%d/task/%d/stat", id, id)
			     : file_read(&text, &size, "/proc/%d/stat", id));
	struct proc_stat stat;
	if (!text || !proc_stat_parse(text, size, &stat))
		return false;
	const char *state = (const char *)memrchr(text, ')', size) + 1;
	struct cursor fields = cursor_over(state, size - (size_t)(state - text));
	skip_fields(&fields, FIELDS_FROM_STATE_TO_FAULTS);
	uint64_t own_faults = read_count(&fields), reaped_faults = read_count(&fields);
	skip_fields(&fields, 2); /* the major ones */
	times->parent = stat.parent;
	times->own = read_pair(&fields, own_faults);
	times->reaped = read_pair(&fields, reaped_faults);
	if (is_thread) /* those are its whole process's */
		times->reaped = (struct cpu_time){ 0 };
	skip_fields(&fields, FIELDS_FROM_TIMES_TO_START);
	times->started_ns = read_ns(&fields);
	skip_fields(&fields, 1); /* the virtual size */
	times->resident_pages = read_count(&fields);
	return !fields.failed;
}

uint64_t proc_stolen_ns(void)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	error_free(file_read(&text, &size, "/proc/stat"));
	struct cursor fields = cursor_over(text, size);
	skip_fields(&fields, FIELDS_BEFORE_STEAL);
	return read_ns(&fields);
}
