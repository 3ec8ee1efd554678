/*
 * How far a long job has come, as one line. Libraries tell it from wherever they are; cli/ shows
 * it. Outside a phase, details and counts are ignored. Each thread has its own listener.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* `show` gets each new line, and NULL when the job has ended. */
void progress_listen(void (*show)(const char *line));

PRINTF_LIKE(1, 2) void progress_phase(const char *format, ...);
/* What the phase is about to wait for. It is shown at once, until the next call of any kind. */
PRINTF_LIKE(1, 2) void progress_detail(const char *format, ...);
/* Cheap enough for every item of a loop. */
void progress_count(uint64_t done, uint64_t total);
void progress_end(void);
