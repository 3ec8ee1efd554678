/*
 * Which units may define the variable at an address. DWARF has no table for that, and decoding all
 * of its entries is slow. But a variable's location holds its address as plain bytes, in the unit
 * or in the unit's part of .debug_addr, and a search for those is far quicker.
 */
#pragma once

#include "analyzer/names/dwarf/die.h"

struct address_hint {
	uint64_t address; /* or an offset in the thread-local block */
	struct unit *unit;
};

struct address_hints {
	VEC(struct address_hint) list; /* by address, and then by unit */
	bool were_sought;
	bool cover_all_units;
};

/* The hints for one address; some may be false. `hints` starts zeroed, and is filled once. */
const struct address_hint *address_hints_at(struct address_hints *hints, struct debug_file *file,
					    uint64_t address, size_t *count);
