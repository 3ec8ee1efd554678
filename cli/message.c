#include "cli/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "base/shortage.h"
#include "base/text.h"
#include "cli/pager.h"

enum {
	STATUS_RECORDER_FAILED = 125
};

static bool status_shown, failure_shown, is_quiet;

void message_be_quiet(void)
{
	is_quiet = true;
}

void message_clear_status(void)
{
	if (status_shown)
		dprintf(STDERR_FILENO, "\r\033[K");
	status_shown = false;
}

PRINTF_LIKE(1, 0) static void print_line(const char *format, va_list args)
{
	/* On the stack, so that running out of memory can be reported. */
	char line[4096];
	vsnprintf(line, sizeof(line), format, args);
	text_make_printable(line);
	message_clear_status();
	fprintf(stderr, "loadstone: %s\n", line);
}

void message_print(const char *format, ...)
{
	if (is_quiet)
		return;
	va_list args;
	va_start(args, format);
	print_line(format, args);
	va_end(args);
}

void message_error(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	print_line(format, args);
	va_end(args);
}

void message_notes(const struct notes *notes, size_t *shown)
{
	while (*shown < notes->lines.count)
		message_print("%s", notes->lines.items[(*shown)++]);
}

void message_status(const char *format, ...)
{
	struct winsize size;
	pid_t foreground = tcgetpgrp(STDERR_FILENO);
	if (is_quiet || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) ||
	    text_equal(getenv("TERM"), "dumb") || (foreground > 0 && foreground != getpgrp()))
		return;
	char line[256];
	va_list args;
	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	if (size.ws_col && size.ws_col <= sizeof(line))
		line[size.ws_col - 1] = 0;
	text_make_printable(line);
	/*
	 * The cursor goes back, so that the program's own output overwrites the line. It bypasses
	 * the stream, where messages may be waiting for the pager.
	 */
	dprintf(STDERR_FILENO, "\r%s\033[K\r", line);
	status_shown = true;
}

int message_failure(const struct arguments *arguments, struct error *error)
{
	if (!error || pager_was_quit()) {
		error_free(error);
		return STATUS_OK;
	}
	message_error("%s", error->message);
	failure_shown = true;
	error_free(error);
	return arguments->command->runs_program ? STATUS_RECORDER_FAILED : STATUS_FAILURE;
}

int message_usage(const struct arguments *arguments, struct error *error)
{
	if (!error)
		return STATUS_OK;
	if (error == &error_no_memory)
		return message_failure(arguments, error);
	message_error("%s (see 'loadstone %s --help')", error->message, arguments->command->name);
	failure_shown = true;
	error_free(error);
	return arguments->command->runs_program ? STATUS_RECORDER_FAILED : STATUS_USAGE;
}

bool message_told_failure(void)
{
	return failure_shown;
}

void message_shortage(void)
{
	if (shortage_latest() && !failure_shown)
		message_print("a file could not be read (%s), so names or addresses may be missing",
			      strerror(shortage_latest()));
}

struct error *message_unknown(const char *kind, const char *prefix, const char *word,
			      const char *const *known)
{
	AUTO_FREE char *lower = text_lower(strdup(word));
	TRY_ALLOC(lower);
	const char *nearest = NULL;
	size_t least = strlen(word) / 3 + 2;
	char all[512] = "";
	for (; *known; known++) {
		size_t distance =
			*word && text_starts_with(*known, lower) ? 1 : text_distance(lower, *known);
		if (distance < least) {
			least = distance;
			nearest = *known;
		}
		size_t used = strlen(all);
		snprintf(all + used, sizeof(all) - used, "%s%s",
			 !used ? "" : (known[1] ? ", " : " or "), *known);
	}
	if (nearest)
		return error_new("unknown %s '%s%s'; did you mean '%s%s'?", kind, prefix, word,
				 prefix, nearest);
	/* Options are too many for a line, and mean little without their help. */
	if (*prefix)
		return error_new("unknown %s '%s%s'", kind, prefix, word);
	return error_new("unknown %s '%s'; choose %s", kind, word, all);
}
