/* The malloc family under a fix. */
#pragma once

#include "collector/preload/unwind.h"

/* Puts its functions into `next`. */
void fixed_blocks_start(void);
/*
 * A block for `next.free`, if the call is the target's and the fix applies. Otherwise NULL, and the
 * real function has to be called, also to fail in its own way. `alignment` may be 0.
 */
void *fixed_blocks_allocate(const struct entry_frame *entry, size_t size, size_t alignment);
