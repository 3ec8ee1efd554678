/*
 * How registers depend on each other within one block. Compilers multiply an index by 40 with
 * copies, shifts and adds, which only shows if two registers are known to hold the same unknown.
 */
#pragma once

#include "analyzer/names/flow/state.h"

/* factor x original + offset */
struct linear_term {
	uint32_t original;  /* names a value that some register held */
	struct value value; /* what was known of the original */
	int64_t factor, offset;
};

struct linear {
	struct linear_term registers[X86_REGISTERS];
	uint32_t originals;
};

void linear_start(struct linear *linear, const struct state *state);
/* After an instruction has changed `state`: follows it, and sharpens the number that it made. */
void linear_follow(struct linear *linear, const struct x86_instruction *code, struct state *state);
/* Whether register `a` is register `b` plus a constant. */
bool linear_difference(const struct linear *linear, int a, int b, int64_t *difference);
