/*
 * Compilers pack pointers into vector registers to store several at once, and copy small structs
 * through them. This follows the roots of those that calls have made, within one block.
 */
#pragma once

#include "analyzer/names/flow/state.h"

enum {
	TRACKED_VECTORS = 16,
	VECTOR_WORDS = 4,
};

struct vector_words {
	struct root registers[TRACKED_VECTORS][VECTOR_WORDS];
};

/* After an instruction has run. `address` is that of its memory operand. */
void vector_words_follow(struct vector_words *vectors, const struct x86_instruction *code,
			 struct state *state, struct value address);
/* How many words the instruction stores from a vector register, and one of them. */
int vector_words_stored(const struct x86_instruction *code);
struct value vector_word(const struct vector_words *vectors, const struct x86_instruction *code,
			 int index);
