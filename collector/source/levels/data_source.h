/* perf's DATA_SRC field, in which the kernel says where an access was served from. */
#pragma once

#include "collector/resolve/decoded_sample.h"

/* Drivers use some of its bits differently. */
enum data_source_dialect {
	DIALECT_USUAL,
	DIALECT_IBS,
};

/* Sets op, level, hitm, tlb_miss and locked. */
void data_source_decode(uint64_t data_src, enum data_source_dialect dialect,
			struct decoded_sample *decoded);
