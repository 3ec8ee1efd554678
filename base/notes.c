#include "base/notes.h"

#include <stdarg.h>
#include <stdio.h>

struct error *notes_add(struct notes *notes, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	char *formatted;
	int length = vasprintf(&formatted, format, args);
	va_end(args);
	TRY_ALLOC(length >= 0);
	AUTO_FREE char *line = formatted;
	VEC_FOREACH(known, &notes->lines)
		if (strcmp(*known, line) == 0)
			return NULL;
	TRY_ALLOC(vec_push(&notes->lines, TAKE(line)));
	return NULL;
}

void notes_clear(struct notes *notes)
{
	VEC_FOREACH(line, &notes->lines)
		free(*line);
	vec_free(&notes->lines);
}
