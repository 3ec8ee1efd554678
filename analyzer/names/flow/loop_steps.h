/* How far a loop moves an address on each turn, which shows even where no pointer has a type. */
#pragma once

#include "analyzer/names/flow/flow.h"
#include "analyzer/names/flow/routine.h"

/* Sets `loop_step` in the loops of one block, for accesses of more than a byte. */
void loop_steps_deduce(const struct routine *routine, struct deduction *deductions);
