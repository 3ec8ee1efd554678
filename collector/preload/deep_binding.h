/*
 * A library that is opened with RTLD_DEEPBIND looks in its own dependencies first, so it would find
 * libc's malloc and free, and end the program's blocks unseen. Before such a library is opened,
 * libc's symbols are pointed at the tracker, which passes each call on to the same code.
 */
#pragma once

void deep_binding_start(void);
