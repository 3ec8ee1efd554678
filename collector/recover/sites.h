/* A cache of what the code alone says about each sampled instruction. Its memory is bounded. */
#pragma once

#include "base/map.h"
#include "collector/recover/code.h"
#include "collector/recover/paths.h"

enum {
	SITE_WITNESS_BYTES = 48
};

struct site_key {
	uint64_t owner; /* the file, or the start of the mapping */
	uint64_t address;
};

struct site {
	struct site_key key;
	bool is_decoded;
	struct x86_instruction instruction; /* the one at the address */
	bool writes_back;

	bool has_paths;
	bool knows_function; /* so every direct jump to here has been seen */
	path_list paths;

	uint8_t witness[SITE_WITNESS_BYTES]; /* the code around it, to notice a JIT's rewriting */
};

struct sites {
	struct map sites, functions;
	size_t site_bytes, function_bytes;
};

void sites_init(struct sites *sites);
void sites_clear(struct sites *sites);
/* *site is valid until the next call. Its paths are only found if `with_paths`. */
MUST_CHECK struct error *sites_get(struct sites *sites, const struct code_place *place,
				   uint64_t address, bool with_paths, const struct site **site);
