#include "base/progress.h"

#include <stdarg.h>
#include <stdio.h>

enum {
	PART_BYTES = 128
};

static _Thread_local void (*listener)(const char *line);
static _Thread_local char phase[PART_BYTES];
static _Thread_local int shown_percent = -1;

void progress_listen(void (*show)(const char *line))
{
	listener = show;
}

void progress_phase(const char *format, ...)
{
	if (!listener)
		return;
	va_list args;
	va_start(args, format);
	vsnprintf(phase, sizeof(phase), format, args);
	va_end(args);
	shown_percent = -1;
	listener(phase);
}

void progress_detail(const char *format, ...)
{
	if (!*phase)
		return;
	char line[2 * PART_BYTES];
	size_t length = (size_t)snprintf(line, sizeof(line), "%s: ", phase);
	va_list args;
	va_start(args, format);
	vsnprintf(line + length, sizeof(line) - length, format, args);
	va_end(args);
	shown_percent = -1;
	listener(line);
}

void progress_count(uint64_t done, uint64_t total)
{
	int percent = done < total ? (int)(100.0 * (double)done / (double)total) : 100;
	if (percent == shown_percent)
		return;
	progress_detail("%d%%", percent);
	shown_percent = percent;
}

void progress_end(void)
{
	if (*phase)
		listener(NULL);
	*phase = 0;
}
