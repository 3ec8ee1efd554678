/* Holds one path against one sample: can it have happened, and what did it access if so? */
#pragma once

#include "collector/recover/paths.h"
#include "collector/recover/snapshot.h"

enum likelihood {
	PATH_IMPOSSIBLE, /* the registers or flags contradict it */
	PATH_POSSIBLE,
	PATH_PROVEN, /* an indirect jump's table points here */
};

struct replay_outcome {
	enum time_part part;
	bool has_access;
	bool is_located; /* `instruction.address` is right, not just what it did */
	bool is_last;	 /* nothing ran after the access */
	bool is_intact;	 /* its address comes straight from the sampled registers */
	bool writes_back;
	struct x86_instruction instruction;
	struct x86_value address;
	struct x86_value nearby, first_element; /* only without `address` */
};

enum likelihood replay_path(const struct path *path, const struct snapshot *snapshot,
			    struct replay_outcome *outcome);
