/*
 * Joins the recording when a program starts. It may have inherited a seccomp filter that kills it
 * for any call it was not expected to make. So until that is ruled out, the tracker makes only
 * calls that the dynamic loader has just made: openat, read, mmap, mprotect and close. The loader
 * has also read the TSC.
 */
#pragma once

#include "collector/preload/protocol.h"

/* `setting` is the value of SEGMENT_VARIABLE. Calls nothing in libc. False if it stays out. */
bool join_recording(const char *setting, enum heap_coverage coverage);
