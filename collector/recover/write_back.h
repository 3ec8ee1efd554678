/* A contended `x++` stalls on its load, so a load needs to know whether it is half of an update. */
#pragma once

#include "base/arch/instruction.h"

enum {
	WRITE_BACK_REACH_BYTES = 256
};

/*
 * Whether the last of `steps` is a plain load, and its block stores to the same address. The steps
 * before it, if any, led there. `code` holds what follows it.
 */
bool write_back_follows(const struct x86_instruction *steps, size_t count, const uint8_t *code,
			size_t size);
