#pragma once

#include "analyzer/dwarf/die.h"

/*
 * A symbol as its author wrote it: demangled, without parameters, and without the suffixes that
 * compilers give to clones and static locals.
 */
const char *demangle(struct arena *arena, const char *symbol);
bool is_mangled(const char *symbol);
/* The same name, from a function's DWARF entry. */
const char *demangle_function(const struct die *function);
