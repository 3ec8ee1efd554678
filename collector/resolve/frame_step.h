/* One step of unwinding: from a function's registers to its caller's, over a copy of the stack. */
#pragma once

#include "base/elf/cfi.h"

struct stack_copy {
	const uint8_t *bytes;
	uint64_t address, size;
	bool was_exceeded; /* a step needed bytes above its end */
};

/* By DWARF's numbers, so the last one is the instruction pointer. */
struct frame_registers {
	uint64_t values[CFI_COLUMNS];
	uint32_t known; /* a bit for each */
};

bool stack_copy_read(struct stack_copy *stack, uint64_t address, uint64_t *word);

/* These are false if the caller cannot be found, and then leave the registers alone. */

bool frame_step_by_row(const struct cfi_entry *entry, const struct cfi_row *row,
		       struct stack_copy *stack, struct frame_registers *registers);
/* For a function that keeps a frame pointer. */
bool frame_step_by_pointer(struct stack_copy *stack, struct frame_registers *registers);
/* For one that has pushed nothing. */
bool frame_step_from_entry(struct stack_copy *stack, struct frame_registers *registers);
