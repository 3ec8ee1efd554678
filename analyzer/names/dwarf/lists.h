/*
 * Walks an entry's address ranges, or its locations. They are read here because libdwarf's two
 * interfaces to them differ, and the older one misreads those of split units.
 */
#pragma once

#include "analyzer/names/dwarf/die.h"

struct list {
	/* The current item: addresses lo <= x < hi, and for a location its expression. */
	uint64_t lo, hi;
	struct cursor expression;

	const struct unit *unit;
	struct cursor rest;
	uint64_t base;
	bool has_expressions;
	bool single; /* the current item is the only one, and has not been shown yet */
};

struct list list_of_ranges(const struct die *die);
/* A location that does not depend on the address is one item that covers them all. */
struct list list_of_locations(const struct die *die, uint16_t name);
bool list_next(struct list *list);

static inline bool die_has_ranges(const struct die *die)
{
	return die_attribute(die, DW_AT_ranges) || die_attribute(die, DW_AT_high_pc);
}

bool die_covers(const struct die *die, uint64_t address);
/* An address that is held in an attribute, or in .debug_addr. 0 if there is none. */
uint64_t die_address(const struct die *die, uint16_t name);
uint64_t unit_address(const struct unit *unit, uint64_t index);
