/* Tables from an address to the unit or function whose code lies there. */
#pragma once

#include "analyzer/names/dwarf/die.h"
#include "base/vec.h"

struct code_range {
	uint64_t lo, hi;
	struct unit *unit;
	uint64_t offset; /* of the function's entry */
};

typedef VEC(struct code_range) code_ranges;

void code_ranges_add(code_ranges *ranges, const struct die *die);
void code_ranges_sort(code_ranges *ranges);

/* These take sorted ranges. The last that starts at or before the address, if it covers that. */
const struct code_range *code_ranges_at(const struct code_range *ranges, size_t count,
					uint64_t address);
/* How many ranges start where the given one does, from it backwards. 0 for NULL. */
size_t code_ranges_count_alike(const struct code_range *ranges, const struct code_range *last);
