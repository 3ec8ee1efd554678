/*
 * Stands the tracker down when its presence could harm the program. It tells the collector why and
 * gives its memory back. From then on it makes no system call, reads no clock and leaves
 * thread-local storage alone, here and in forked children. All of these preserve errno.
 */
#pragma once

#include <stddef.h>

#include "collector/preload/protocol.h"

/* When this returns, the other threads have finished the tracker's system calls too. */
void retreat(enum heap_coverage reason);

/* Whether the tracker would take too much of the limit on address space or on data. */
bool retreat_limits_are_low(void);
/* After a call that may have lowered a limit. */
void retreat_if_limited(void);

/* After a failure. These are true if the tracker may have caused it and has now gone. */
bool retreat_to_make_room(size_t wanted_bytes);
bool retreat_to_allow_locking(void);
/* After mlockall, so that the tracker's memory is not pinned and counts against no limit. */
void retreat_from_locked_memory(void);
