/*
 * The whole code of the functions around some sampled instructions, and the lines that it comes
 * from. A capture has only the instructions that were sampled, so this goes back to the binaries.
 */
#pragma once

#include "analyzer/names/named_module.h"

struct listed_instruction {
	int64_t module_id;
	uint64_t offset, address; /* in the module's file, and as objdump shows it */
	size_t length;
	const char *text;
	const char *file; /* in the listed function, even if the code is inlined into it; or NULL */
	int64_t line;
};

/* The lines from a function's declaration to the last that has code. */
struct listed_stretch {
	struct named_module *module;
	const char *function, *file;
	int64_t first, last;
};

/* Text lasts as long as the listing. */
struct listing {
	struct analysis_options options;
	struct naming naming;
	VEC(struct listed_instruction) instructions;
	VEC(struct listed_stretch) stretches;
	struct map listed; /* the copies of functions that are in it */
};

/* The listing must not move afterwards. `symfs` may be NULL. */
MUST_CHECK struct error *listing_start(struct listing *listing, struct db *db, const char *symfs);
/*
 * Adds the copy of `function`, inlined or not, that holds the byte at an offset in a module. With
 * NULL, or without debug information, that is the whole function there. Notes why it cannot.
 */
MUST_CHECK struct error *listing_add(struct listing *listing, int64_t module_id, uint64_t offset,
				     const char *function, struct notes *notes);
void listing_clear(struct listing *listing);
