/*
 * The calling thread's stack, without frame pointers, locks or allocation. Each step's rule is
 * worked out once for the process, and the thread's previous stack predicts the next.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The frame of an exported function, which __builtin_frame_address makes it keep. */
struct entry_frame {
	uintptr_t caller_bp, return_address;
};
#define ENTRY_FRAME ((const struct entry_frame *)__builtin_frame_address(0))

struct call_stack {
	const uint64_t *addresses; /* innermost first; valid until the thread's next unwind */
	size_t count;
	uint64_t hash; /* of those, the seed, and the loader's generation */
};

void unwind_start(void);
/* Not reentrant within a thread. A frame that closely repeats another is left out. */
void unwind(const struct entry_frame *entry, uint64_t seed, struct call_stack *stack);
