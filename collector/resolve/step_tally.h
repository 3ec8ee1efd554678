/* Sums up what an instruction's samples show of its loop. See steps in schema/recording.sql. */
#pragma once

#include "collector/resolve/decoded_sample.h"
#include "collector/store/writer.h"

/* `tally` starts zeroed, and is freed with map_clear. */
MUST_CHECK struct error *step_tally_add(struct map *tally, uint32_t instruction_id,
					const struct decoded_sample *sample);
/* Replaces what was stored earlier for the instructions that have enough samples. */
MUST_CHECK struct error *step_tally_store(const struct map *tally, struct writer *writer);
