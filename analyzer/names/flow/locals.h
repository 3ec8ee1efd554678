/*
 * Which local variable an address in the frame belongs to. The code shows an offset and a stride,
 * never the index, so a variable is named only if no other one explains them nearly as well.
 */
#pragma once

#include "analyzer/names/flow/operand.h"

/* Sets the referent's `local` and `local_offset`, if the address is surely in one. */
void locals_find(const struct moment *moment, struct value address, struct referent *referent);
/* The same up to the next call: a variable comes into scope only once it has its value. */
void locals_find_soon(const struct moment *moment, struct value address, struct referent *referent);

/*
 * Joined, two places in the frame look like steps along one array. These forget a value if that
 * would be false, as it is for `odd ? a : b`, and say whether they did. The second does it for all
 * of a state that the moment's state is about to be joined into.
 */
bool locals_keep_apart(const struct moment *moment, struct value *value, struct value other);
bool locals_keep_states_apart(const struct moment *moment, struct state *state);
