/* Which instructions accessed the memory that has no declared contents, and where. */
#pragma once

#include "analyzer/names/blame.h"

/* The samples of one instruction in one origin. */
struct memory_use {
	struct origin_map *origin;
	struct named_instruction *instruction; /* may be NULL */
	double samples;			       /* first touches included */
	double touches;
	struct offsets offsets;
	int64_t width; /* of the access; 0 if unknown */
};

/* Fills the naming's `samples`, and its `uses` by origin: for heap blocks, ranges, mappings and the
 * brk heap. */
MUST_CHECK struct error *uses_load(struct naming *naming);
