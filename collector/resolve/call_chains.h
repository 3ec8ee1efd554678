/* Turns a sample's call chain into stored frames. */
#pragma once

#include "collector/resolve/sampled_code.h"

/* Starts zeroed. A program repeats its chains, so the frames of recent ones are remembered. */
struct call_chains {
	struct map known;
	size_t bytes;
};

/* `frame_id` is that of the innermost caller, or 0. */
MUST_CHECK struct error *call_chains_store(struct call_chains *chains, const struct sighting *seen,
					   const struct decoded_sample *sample,
					   const struct sampled_code *code, uint32_t *frame_id);
/* Also needed when the catalog forgets its frames. It can be used again. */
void call_chains_clear(struct call_chains *chains);
