/* Weighs the paths to a timer sample's instruction against each other; see docs/timer.md. */
#pragma once

#include "collector/recover/instruction_cache.h"
#include "collector/recover/replay.h"

/*
 * Gives `outcome` what the possible paths agree on. `coin` differs from sample to sample. Returns
 * the number of ways that the code alone leaves open.
 */
size_t consensus_find(const struct cached_instruction *cached, const struct snapshot *snapshot,
		      uint64_t coin, struct replay_outcome *outcome);
