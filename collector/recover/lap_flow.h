/* Follows values round one lap of a loop: which change from lap to lap, and what loads are for. */
#pragma once

#include "base/arch/function.h"

enum {
	LAP_FLOW_MOST_STEPS = 64
};

/* Each mask has a bit for each step. */
struct lap_flow {
	uint64_t reads;	   /* loads, but not of what the lap itself put in the frame */
	uint64_t pointers; /* those that give an address */
	uint64_t tested;   /* those that a branch depends on */
	uint64_t polls;	   /* those that read one place in every lap, for a test that only they can
			      change */
	uint64_t tests;	   /* the branches that they decide */
	uint64_t
		changes; /* steps whose result differs in each lap, even if memory stays the same */
	bool retries;	 /* a compare-and-swap builds on what was read, as lock-free updates do */
};

struct lap_flow lap_flow_follow(const instruction_list *lap);
/* Whether the operand looks like one of the function's own variables. */
bool lap_flow_is_in_frame(const struct x86_memory *memory);
