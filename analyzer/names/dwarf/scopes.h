/* Finds the block or inlined call that holds an instruction. */
#pragma once

#include "analyzer/names/dwarf/die.h"

/* The innermost one in the function that covers the address, or else the function itself. */
struct die *scopes_innermost(struct die *function, uint64_t address);
