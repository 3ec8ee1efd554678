/* What the user reads on stderr. Control characters never reach the terminal. */
#pragma once

#include "base/notes.h"
#include "cli/command.h"

/* From now on, only errors are printed. */
void message_be_quiet(void);
/* "loadstone: TEXT" on a line. */
PRINTF_LIKE(1, 2) void message_print(const char *format, ...);
/* The same for the reason why a command fails, which --quiet does not hide. */
PRINTF_LIKE(1, 2) void message_error(const char *format, ...);
/* Prints the notes from index *shown on, and advances it. */
void message_notes(const struct notes *notes, size_t *shown);
/* Replaces the status line, if stderr is a terminal. The next message erases it. */
PRINTF_LIKE(1, 2) void message_status(const char *format, ...);
void message_clear_status(void);

/* These print and free the error, and return the command's exit status for it. NULL gives 0. */
int message_failure(const struct arguments *arguments, struct error *error);
int message_usage(const struct arguments *arguments, struct error *error);

/* Warns if a shortage was noted, unless the command has reported a failure. */
void message_shortage(void);

/* "unknown KIND 'WORD'", with the nearest of `known` (NULL-terminated), or else all of them. */
MAKES_ERROR struct error *message_unknown(const char *kind, const char *prefix, const char *word,
					  const char *const *known);
/* Whether message_usage or message_failure has printed an error. */
bool message_told_failure(void);
