#pragma once

#include "base/arena.h"

/*
 * A symbol as its author wrote it: demangled, without parameters, and without the suffixes that
 * compilers give to clones and static locals.
 */
const char *demangle(struct arena *arena, const char *symbol);
bool is_mangled(const char *symbol);
