/* The two encodings in which hardware says where an access was served from. */
#pragma once

#include "collector/resolve/decoded_sample.h"

/* Sets op, level, hitm, tlb_miss and locked from perf_mem_data_src. */
void data_source_decode(uint64_t data_src, bool from_ibs, struct meaning *meaning);

/* Fills what `meaning` still lacks from the RAW field of an IBS op. */
void ibs_registers_decode(const struct event *event, const struct sample *sample,
			  struct meaning *meaning);
