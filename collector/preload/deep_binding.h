/*
 * A library that is opened with RTLD_DEEPBIND looks in its own dependencies first, and a foreign
 * function interface opens libc by name. Both would find libc's own free or prctl, and pass the
 * tracker by. So before such a dlopen, libc's symbols are pointed at the tracker, which passes each
 * call on to the same code.
 */
#pragma once

void deep_binding_start(void);
