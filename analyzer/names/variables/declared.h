/* Where the code does not show what receives a block, the allocating line may declare that. */
#pragma once

#include "analyzer/names/variables/trace.h"

/*
 * Tries the line of the scene's call, then those that get the result of an inlined function. The
 * trace is as `callee` left it. That may be NULL, and so may `element`, which the block holds.
 */
bool declared_find(struct trace *trace, const struct trace_scene *scene,
		   const struct named_instruction *callee, const struct type *element);
/* An inlined function's variable may be returned to one whose place the compiler does not tell. */
void declared_follow_result(struct trace *trace, const struct trace_scene *scene);
