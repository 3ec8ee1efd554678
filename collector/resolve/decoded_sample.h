/* What a sample's fields say about the access, given the event that made it. */
#pragma once

#include "collector/perf/perf_record.h"
#include "collector/source/event.h"

/* Weights and addresses of 0 are unknown, and so are flags of -1. */
struct meaning {
	uint64_t addr, phys_addr;
	uint64_t weight;
	uint32_t weight2;
	uint64_t data_src;
	bool has_data_src;
	bool not_memory; /* an IBS op that was no load or store, or has no valid address */
	enum access_op op;
	enum memory_level level;
	int8_t hitm, tlb_miss, locked;
	uint8_t width; /* bytes, if the hardware tells */
};

/* Reads DATA_SRC, or IBS's RAW registers where the kernel fills nothing. Called for each sample. */
void meaning_of_sample(const struct event *event, const struct sample *sample,
		       struct meaning *meaning);
