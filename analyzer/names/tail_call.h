/* A function that ends by jumping to the allocator is on no stack, though it is the true site. */
#pragma once

#include "analyzer/names/named_instruction.h"

/* Whether the call before a return address led to such a function; if so, *jump is its jump. */
bool tail_call_find(struct naming *naming, const struct named_instruction *caller,
		    struct named_instruction *jump);
/*
 * Whether a function lies between two neighbours on a stack, unseen because it jumped to the
 * callee. *jump is then its jump, at an address just past its start; or NULL if it has several.
 */
bool tail_call_between(struct naming *naming, const struct named_instruction *caller,
		       const struct named_instruction *callee,
		       const struct named_instruction **jump);
