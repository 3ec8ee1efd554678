/* A function that ends by jumping to the allocator is on no stack, though it is the true site. */
#pragma once

#include "analyzer/names/named_instruction.h"

/* Whether the call before a return address led to such a function; if so, *jump is its jump. */
bool tail_call_find(struct naming *naming, const struct named_instruction *caller,
		    struct named_instruction *jump);
