/*
 * DWARF does not record casts. But where an accessor in a C header takes a base struct and reads
 * past its end, the struct that it means is declared beside it.
 */
#pragma once

#include "analyzer/names/types/type.h"

/*
 * The one struct in the function's header that starts with `base` and has a member at `offset`.
 * NULL if the function is not in a header, or if there are several that are unrelated.
 */
struct type *downcast_of(const struct die *function, const struct type *base, int64_t offset);
