#include "cli/target_options.h"

#include "base/cursor.h"

static struct error *read_pids(const char *list, struct session_options *options)
{
	TRY_ALLOC(options->pids = calloc(strlen(list) + 1, sizeof(*options->pids)));
	for (const char *at = list;; at++) {
		struct cursor cursor = cursor_over(at, strcspn(at, ","));
		at += cursor_left(&cursor);
		uint64_t pid = cursor_number(&cursor, 0);
		if (cursor.failed || cursor_left(&cursor) || !pid || pid > INT32_MAX)
			return error_new(
				"--pid takes a whole number from 1 to %d, or several with commas, not '%s'",
				INT32_MAX, list);
		options->pids[options->pid_count++] = (pid_t)pid;
		if (!*at)
			return NULL;
	}
}

struct error *target_from_options(const struct arguments *arguments,
				  struct session_options *options)
{
	const char *pid = arguments_value(arguments, "pid", NULL);
	if (pid)
		TRY(read_pids(pid, options));
	options->command = arguments->operand_count ? arguments->operands : NULL;
	options->track_heap = !arguments_has(arguments, "no-heap");
	options->paused = arguments_has(arguments, "paused");
	if (!pid == !options->command)
		return error_new("give %s a command after -- or a process with -p",
				 pid ? "only one of" : "either");
	if (pid && options->paused)
		return error_new(
			"--paused needs a launched command: an attached one cannot mark its regions");
	return NULL;
}
