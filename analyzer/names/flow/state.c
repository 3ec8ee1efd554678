#include "analyzer/names/flow/state.h"

struct state state_unknown(void)
{
	struct state state = { .reached = true };
	for (int i = 0; i < X86_REGISTERS; i++)
		state.registers[i] = VALUE_UNKNOWN;
	return state;
}

static void remove_slot(struct state *state, size_t index)
{
	memmove(&state->slots[index], &state->slots[index + 1],
		(--state->slot_count - index) * sizeof(*state->slots));
}

static bool tells_no_type(struct value value)
{
	return value_is_unknown(value) && !value.source;
}

static bool says_nothing(struct value value)
{
	return tells_no_type(value) && !value.root.kind;
}

/* The oldest, though what can only lead to a name gives way to what can lead to a type. */
static size_t least_useful_slot(const struct state *state)
{
	for (size_t i = 0; i < state->slot_count; i++)
		if (tells_no_type(state->slots[i].value))
			return i;
	return 0;
}

bool state_join(struct state *state, const struct state *other)
{
	if (!state->reached) {
		*state = *other;
		return true;
	}
	bool changed = false;
	/* The stack has one depth at each place, so a second opinion comes by a false edge. */
	for (int i = 0; i < X86_REGISTERS; i++)
		if (i != X86_RSP)
			changed |= value_join(&state->registers[i], other->registers[i]);
	for (size_t i = state->slot_count; i-- > 0;) {
		struct spill *slot = &state->slots[i];
		struct value address = { slot->base, .offset = slot->offset };
		changed |= value_join(&slot->value, state_load(other, address));
		if (says_nothing(slot->value))
			remove_slot(state, i);
	}
	return changed;
}

struct value state_load(const struct state *state, struct value address)
{
	for (size_t i = 0; i < state->slot_count; i++)
		if (state->slots[i].base == address.base &&
		    state->slots[i].offset == address.offset)
			return state->slots[i].value;
	return VALUE_UNKNOWN;
}

void state_store(struct state *state, struct value address, int64_t width, struct value value)
{
	for (size_t i = state->slot_count; i-- > 0;) {
		const struct spill *slot = &state->slots[i];
		if (slot->base == address.base && slot->offset < address.offset + width &&
		    address.offset < slot->offset + (int64_t)sizeof(uint64_t))
			remove_slot(state, i);
	}
	if (width != sizeof(uint64_t) || says_nothing(value))
		return;
	if (state->slot_count == STATE_SLOTS) {
		size_t victim = least_useful_slot(state);
		if (tells_no_type(value) && !tells_no_type(state->slots[victim].value))
			return;
		remove_slot(state, victim);
	}
	state->slots[state->slot_count++] = (struct spill){ address.base, address.offset, value };
}
