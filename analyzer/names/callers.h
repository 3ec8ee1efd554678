/*
 * rustc lets LLVM merge identical functions, and nothing is left of a private one that was merged
 * away. But its callers still pass the types that it took, now to a function that takes others.
 */
#pragma once

#include "analyzer/names/named_module.h"

struct unit_calls {
	const struct unit *unit;
	const struct call_edge *edges; /* by target */
	size_t count;
};

/* Whether the Rust function that starts at an address is called with types that are not its own. */
bool callers_disagree(struct naming *naming, struct binary *binary, uint64_t address);
/* Whether the one around an address has several calls, and one does not show what it passes. */
bool callers_leave_doubt(struct naming *naming, struct binary *binary, uint64_t address);
