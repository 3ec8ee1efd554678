/* What instructions do to what is known. */
#pragma once

#include "analyzer/names/flow/flow.h"
#include "analyzer/names/flow/routine.h"
#include "analyzer/names/flow/state.h"
#include "analyzer/names/flow/tracker.h"

/* Takes *state from the block's start to its end, and writes each step's deduction
 * and the block's trail. */
void transfer_block(const struct routine *routine, const struct routine_block *block,
		    struct state *state, struct deduction *deductions, struct block_trail *trail);
