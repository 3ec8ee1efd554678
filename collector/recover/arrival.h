/* Which call or jump led to an instruction, where the function's own code does not tell. */
#pragma once

#include "collector/recover/snapshot.h"

/* Whether a call or jump goes to `target`, by these registers and the pointers in the file. */
bool arrival_by(const struct snapshot *snapshot, const struct x86_instruction *transfer,
		const struct x86_state *state, uint64_t target);

/*
 * The call that has just entered the function at `entry`, or the jump of the stub that it went
 * through. It may lie in another module. `state` is that at the entry.
 */
bool arrival_find_call(const struct snapshot *snapshot, const struct x86_state *state,
		       uint64_t entry, struct x86_instruction *call);
