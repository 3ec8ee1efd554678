/*
 * The code of one function: where its instructions start, and what can precede each. It is made of
 * pieces, because compilers move unlikely blocks far away. control_flow.h groups it into blocks.
 *
 * Add the pieces, call x86_function_index, and then ask. Unless instructions are kept, they are
 * decoded again on demand, and a function takes about three times its size in memory.
 */
#pragma once

#include "base/arch/instruction.h"
#include "base/error.h"
#include "base/vec.h"

typedef VEC(struct x86_instruction) instruction_list;

/* What control flow needs to know of an instruction, without decoding it again. */
struct x86_mark {
	uint8_t length : 4; /* 0 if no instruction starts at this byte */
	uint8_t flow : 3;   /* enum x86_flow; X86_FLOW_STOP for a call known never to return */
	uint8_t is_nop : 1;
};

struct x86_piece {
	uint64_t address;
	size_t size;
	uint8_t *bytes;
	struct x86_mark *marks; /* one for each byte */
};

struct x86_jump {
	uint64_t target; /* 0 for an indirect jump */
	uint64_t source;
};

/* Starts zeroed. */
struct x86_function {
	uint64_t entry; /* where it is called; 0 if that is not known */
	VEC(struct x86_piece) pieces;
	VEC(struct x86_jump) jumps; /* branches too; by target once indexed */
	bool is_indexed;

	/* A user that will visit every instruction sets this first, and saves decoding twice. */
	bool keeps_instructions;
	instruction_list instructions; /* by address once indexed */
};

/*
 * Takes `bytes`, also on failure, and decodes them from the first, stepping over what is no
 * instruction. `boundary`, unless 0, is an address at which an instruction is known to start.
 */
MUST_CHECK struct error *x86_function_add(struct x86_function *function, uint64_t address,
					  uint8_t *bytes, size_t size, uint64_t boundary);
void x86_function_index(struct x86_function *function);
void x86_function_clear(struct x86_function *function);
size_t x86_function_footprint_bytes(const struct x86_function *function);

/* The first piece that holds `address`, or NULL. */
const struct x86_piece *x86_function_piece(const struct x86_function *function, uint64_t address);
/* NULL unless an instruction starts at `address`. */
struct x86_mark *x86_function_mark(const struct x86_function *function, uint64_t address);
/* The index of the first kept instruction at or after `address`. */
size_t x86_function_kept_from(const struct x86_function *function, uint64_t address);
/* False unless an instruction starts at `address`. */
bool x86_function_decode(const struct x86_function *function, uint64_t address,
			 struct x86_instruction *instruction);

/*
 * The length of the instruction that runs on into `address`, or 0 if none does. A call counts;
 * padding does not.
 */
size_t x86_function_step_back(const struct x86_function *function, uint64_t address);
/* The same instruction, decoded. False if there is none. */
bool x86_function_falls_into(const struct x86_function *function, uint64_t address,
			     struct x86_instruction *previous);
/* The jumps and branches known to lead to `target`, or with 0 the indirect jumps. */
const struct x86_jump *x86_function_jumps_to(const struct x86_function *function, uint64_t target,
					     size_t *count);
/* The instruction that ran just before `address`. False if that is in doubt, or in a callee. */
bool x86_function_only_predecessor(const struct x86_function *function, uint64_t address,
				   struct x86_instruction *previous);
