/*
 * Runs instructions forwards and backwards over registers that are only partly known. Whatever an
 * instruction does that is not modelled makes its results unknown: nothing is ever guessed.
 */
#pragma once

#include "base/arch/instruction.h"
#include "base/arch/known_bits.h"

struct x86_state {
	struct x86_value registers[X86_REGISTERS];
	struct x86_value flags;
};

/* What X86_ADDRESS_IMAGE and X86_ADDRESS_THREAD count from. */
struct x86_bases {
	uint64_t image;
	struct x86_value thread;
};

/* Adds what `more` knows. False if the two contradict each other. */
bool x86_state_learn(struct x86_state *state, const struct x86_state *more);

/* Where the instruction's access went, given the registers on either side of it. */
struct x86_value x86_address(const struct x86_instruction *instruction,
			     const struct x86_bases *bases, const struct x86_state *before,
			     const struct x86_state *after);
/* `loaded` is what its memory operand holds. A call is followed to its return, by the ABI. */
void x86_execute(const struct x86_instruction *instruction, const struct x86_bases *bases,
		 struct x86_value loaded, struct x86_state *state);
/* Adds to `before` what follows from `after`. */
void x86_undo(const struct x86_instruction *instruction, const struct x86_state *after,
	      struct x86_state *before);
/* Whether a branch is taken, or a cmov moves. False if the flags do not tell. */
bool x86_test_condition(const struct x86_instruction *instruction, struct x86_value flags,
			bool *holds);
/* False if the flags rule out that the instruction went on to `next`. */
bool x86_may_lead_to(const struct x86_instruction *instruction, struct x86_value flags,
		     uint64_t next);

/* The registers that it overwrites; for a call, also those that the callee may. */
uint16_t x86_clobbered(const struct x86_instruction *instruction);
