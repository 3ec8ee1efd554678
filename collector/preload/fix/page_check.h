/* Asks the kernel what became of fixed pages. It is slow, so only a run that is not timed does. */
#pragma once

#include "collector/preload/fix/fixed_ranges.h"

/* In each new process, before it can enter a sandbox that hides /proc, as xz does. */
void page_check_prepare(void);
/* Adds the ranges, which are in order, to the outcome. Each stands for `weight` like it. */
void page_check(const struct fixed_range *ranges, size_t count, uint64_t weight);
