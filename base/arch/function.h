/*
 * The control flow of one function: where its instructions start and what can precede each. It is
 * made of pieces, because compilers move unlikely blocks far away. Instructions are not kept but
 * decoded again on demand, so a function costs about three times its size.
 */
#pragma once

#include "base/arch/instruction.h"
#include "base/error.h"
#include "base/vec.h"

struct x86_piece {
	uint64_t address;
	size_t size;
	uint8_t *bytes;
	uint8_t *lengths; /* at each instruction's first byte; 0 elsewhere */
};

struct x86_jump {
	uint64_t target; /* 0 for an indirect jump */
	uint64_t source;
};

/* Starts zeroed. */
struct x86_function {
	VEC(struct x86_piece) pieces;
	VEC(struct x86_jump) jumps; /* branches too; by target */
};

/*
 * Takes `bytes`, also on failure, and decodes them from the first, stepping over what is no
 * instruction. `boundary`, unless 0, is an address at which an instruction is known to start.
 */
MUST_CHECK struct error *x86_function_add(struct x86_function *function, uint64_t address,
					  uint8_t *bytes, size_t size, uint64_t boundary);
void x86_function_clear(struct x86_function *function);
size_t x86_function_footprint_bytes(const struct x86_function *function);

/* The piece that holds `address`, or NULL. */
const struct x86_piece *x86_function_piece(const struct x86_function *function, uint64_t address);
/* False unless an instruction starts at `address`. */
bool x86_function_decode(const struct x86_function *function, uint64_t address,
			 struct x86_instruction *instruction);
/* The instruction that runs on into `address`, if any. A call counts; padding does not. */
bool x86_function_falls_into(const struct x86_function *function, uint64_t address,
			     struct x86_instruction *previous);
/* The direct jumps and branches to `target`, or with 0 the indirect jumps. */
const struct x86_jump *x86_function_jumps_to(const struct x86_function *function, uint64_t target,
					     size_t *count);
