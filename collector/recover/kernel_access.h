/* What a sample in the kernel accessed, and when that was done for a program's own memory. */
#pragma once

#include "collector/recover/decoder.h"
#include "collector/resolve/decoded_sample.h"
#include "collector/resolve/sampled_code.h"

/* Completes `decoded`, which is in kernel mode and lies at `code`. */
MUST_CHECK struct error *kernel_access_recover(struct decoder *decoder, const struct sighting *seen,
					       const struct sample *sample,
					       const struct sampled_code *code,
					       struct decoded_sample *decoded);
