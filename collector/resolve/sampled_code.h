/* The code behind a sample: the instruction that made the access, and its callers. */
#pragma once

#include "collector/process/sighting.h"
#include "collector/resolve/decoded_sample.h"

/* Completes `meaning`, and the address's quality, with what decoding the instruction tells. */
MUST_CHECK struct error *code_find_access(struct pipeline *pipeline, const struct sighting *seen,
					  struct meaning *meaning, enum addr_quality *quality,
					  uint32_t *id);
MUST_CHECK struct error *code_store_callers(struct pipeline *pipeline, const struct sighting *seen,
					    uint32_t *frame_id);
