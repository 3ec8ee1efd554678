/* What instructions do to what is known. */
#pragma once

#include "analyzer/names/flow/flow.h"
#include "analyzer/names/flow/routine.h"
#include "analyzer/names/flow/state.h"

/* Takes *state from the block's start to its end, and writes each step's deduction. */
void transfer_block(const struct routine *routine, const struct routine_block *block,
		    struct state *state, struct deduction *deductions);
