#pragma once

#include "base/arena.h"

/*
 * A symbol as its author wrote it: demangled, without parameters, and without the suffixes that
 * compilers give to clones and static locals.
 */
const char *demangle(struct arena *arena, const char *symbol);
bool is_mangled(const char *symbol);
/* Whether they are clones of one function, or forms of one constructor or destructor. */
bool symbols_are_one_function(const char *a, const char *b);
