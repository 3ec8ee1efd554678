/* A function that ends by jumping to the allocator is on no stack, though it is the true site. */
#pragma once

#include "analyzer/names/instruction.h"

/* Whether the call before a return address led to such a function; if so, *jump is its jump. */
bool tail_call_find(struct naming *naming, const struct instruction *caller,
		    struct instruction *jump);
