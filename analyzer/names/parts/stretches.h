/*
 * Where a stretch of a mapping is used as one type alone, as a large array is, all of its samples
 * are that object's: also those of memset, and the first touches that decided its pages' nodes.
 */
#pragma once

#include "analyzer/names/parts/pool.h"

/* Gives each such stretch a span, and marks its uses as placed. */
void stretches_place(const struct mixed_memory *pool);
