/* The two encodings in which hardware says where an access was served from. */
#pragma once

#include "collector/source/meaning.h"

/* Levels that both encodings have. The capture stores these names. */
#define LEVEL_L1 "L1"
#define LEVEL_LFB "LFB"
#define LEVEL_L2 "L2"
#define LEVEL_L3 "L3"
#define LEVEL_PEER_CACHE "peer cache" /* another core complex of the same node */
#define LEVEL_REMOTE_CACHE "remote cache"
#define LEVEL_RAM "RAM"
#define LEVEL_REMOTE_RAM "remote RAM"
#define LEVEL_PMEM "PMEM"
#define LEVEL_REMOTE_PMEM "remote PMEM"
#define LEVEL_CXL "CXL"
#define LEVEL_REMOTE_CXL "remote CXL"
#define LEVEL_IO "I/O"
#define LEVEL_UNCACHED "uncached"

/* Sets op, level, hitm, tlb_miss and locked from perf_mem_data_src. */
void data_source_decode(uint64_t data_src, bool from_ibs, struct meaning *meaning);

/* Fills what `meaning` still lacks from the RAW field of an IBS op. */
void ibs_registers_decode(const struct event *event, const struct sample *sample,
			  struct meaning *meaning);
