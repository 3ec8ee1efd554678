/* The registers, and the stack slots that they were spilled to, before one instruction. */
#pragma once

#include "analyzer/names/flow/value.h"
#include "base/arch/instruction.h"

enum {
	STATE_SLOTS = 16,
	WORD_BYTES = 8, /* of a register, and of a slot */
};

struct state {
	bool reached;
	struct value registers[X86_REGISTERS];
	struct spill {
		enum value_base base;
		int64_t offset;
		struct value value;
	} slots[STATE_SLOTS]; /* the oldest first */
	size_t slot_count;
};

struct state state_unknown(void);
/* Widens *state to cover `other` too. Says whether that changed it. */
bool state_join(struct state *state, const struct state *other);

/* `address` is one place in the frame. */
struct value state_load(const struct state *state, struct value address);
void state_store(struct state *state, struct value address, int64_t width, struct value value);
