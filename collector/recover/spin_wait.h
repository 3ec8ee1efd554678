/* Holds a spin loop against one sample: is the thread waiting, and for which address? */
#pragma once

#include "collector/recover/replay.h"
#include "collector/recover/spin_loop.h"

/*
 * Makes `outcome` spinning, with the polled access in place of its own, unless the sample shows the
 * wait to be over. `turn` shares the samples out among several polled variables.
 */
void spin_wait_charge(const struct spin_loop *loop, const struct snapshot *snapshot, uint64_t turn,
		      struct replay_outcome *outcome);
