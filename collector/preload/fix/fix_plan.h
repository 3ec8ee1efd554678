/*
 * The System V segment that `loadstone try` shares with the command's processes: what to fix, and
 * what came of it. The runs with and without the fix differ in nothing but `applies`.
 */
#pragma once

#include <stdatomic.h>

#include "base/fix.h"

/* "ID:TOKEN", in hex. The token tells the segment from a later one that got the same id. */
#define PLAN_VARIABLE "LOADSTONE_TRY"

enum {
	PLAN_NODE_LIMIT = 1024, /* the kernel's largest MAX_NUMNODES */
};

/* What the kernel says of the fixed memory, at the end of each block's life. */
struct page_tally {
	_Atomic uint64_t resident_bytes, huge_bytes;
	_Atomic uint64_t node_bytes[PLAN_NODE_LIMIT];
};

/* Of one run. Only one that checks has the counts. */
struct fix_outcome {
	_Atomic uint64_t blocks, bytes;	 /* that were fixed */
	_Atomic uint64_t pooled_bytes;	 /* in blocks that are too small for pages of their own */
	_Atomic uint64_t recycled_bytes; /* in large blocks whose pages were there already */
	_Atomic uint64_t reused_blocks;
	_Atomic int refusal; /* the errno of a failed madvise or mbind */
	_Atomic bool was_loaded, was_found, was_checked;
	_Atomic bool was_copied; /* a global was moved off the pages of its file */
	_Atomic bool has_own_allocator, has_sanitizer;
	_Atomic bool saw_module[FIX_MODULE_LIMIT];
	/* A forked child sees its parent's pages again, so it has a tally apart. */
	struct page_tally own_pages, inherited_pages;
};

struct fix_plan {
	uint64_t token;
	enum fix_kind kind;
	bool applies; /* else the target is only recognised, which costs the same */
	bool checks;  /* the run is not timed, so it counts and asks the kernel */
	bool huge_by_default;
	uint64_t nodes[PLAN_NODE_LIMIT / 64];
	uint32_t module_count, global_count, stack_count;
	struct fix_build modules[FIX_MODULE_LIMIT];
	struct fix_global globals[FIX_GLOBAL_LIMIT];
	struct fix_outcome outcome;
	struct fix_stack stacks[];
};
