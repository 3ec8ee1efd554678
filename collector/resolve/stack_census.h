/* Counts how far the samples' stacks reach, to tell the user when many fall short. */
#pragma once

#include "base/notes.h"
#include "collector/resolve/unwinder.h"

/* Starts zeroed. */
struct stack_census {
	uint64_t unwound[STACK_ENDINGS];
	uint32_t copied_bytes;		  /* of each stack, at most */
	uint64_t walked, without_callers; /* by the kernel, along frame pointers */
};

MUST_CHECK struct error *stack_census_tell(const struct stack_census *census, struct notes *notes);
