/*
 * To run from huge pages, a program replaces its code with a copy in anonymous memory or in a
 * scratch file. Such a copy is treated as the binary's own mapping. The danger is that a library
 * goes unreported when it is unloaded, and other code takes its place.
 */
#pragma once

#include "collector/process/space.h"

/*
 * If the executable `mapping` holds a copy at `address`, puts the binary's mapping in its place.
 * `mapping` may then have been freed.
 */
MUST_CHECK struct error *text_copy_restore(struct space *space, const struct mapping *mapping,
					   uint64_t address);
/* Whether `seen`, which /proc shows in the place of `known` and within it, is a copy of it. */
bool text_copy_stands_for(struct space *space, const struct mapping *seen,
			  const struct mapping *known);
