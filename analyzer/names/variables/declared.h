/* Where the code does not show what receives a block, the line that allocates it may declare that.
 */
#pragma once

#include "analyzer/names/variables/trace.h"

/*
 * Names the trace after the one variable of a frame's line that can hold `wanted`, or without
 * that a block of `element`s, which may be NULL too. With `only_lost`, the variable must be one
 * whose place the compiler does not tell, as the code would otherwise have shown it.
 */
bool declared_find(struct trace *trace, const struct trace_scene *scene, size_t depth,
		   const struct type *wanted, const struct type *element, bool only_lost);
