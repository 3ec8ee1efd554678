/* perf_mem_data_src holds the level twice, as old flags and as a number, and drivers differ. */
#include "collector/source/levels/data_source.h"

#include <linux/perf_event.h>

/* Values of mem_lvl_num that not every linux/perf_event.h has. */
enum {
	NUMBER_L2_MISS_BUFFER = 5,
	NUMBER_MEMORY_SIDE_CACHE = 6,
	NUMBER_L0 = 7,
	NUMBER_UNCACHED = 8,
	NUMBER_CXL = 9,
	NUMBER_IO = 10,
};

/* Values of mem_region, from Diamond Rapids. An agent is a part of the chip with its own L3. */
enum {
	REGION_SHIFT = 46,
	REGION_OTHER_AGENTS_IO = 4,
	REGION_OTHER_AGENTS_SHARED_CACHE = 5,
	REGION_OTHER_AGENTS_PRIVATE_CACHE = 6,
	REGION_MMIO = 7,
};

enum {
	HOPS_SHIFT = 43,
	HOPS_SAME_NODE = 1,
	FLAGS_REMOTE_RAM = PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2,
};

static const struct {
	enum memory_level local, remote;
	bool cache;
} numbered[16] = {
	[NUMBER_L0] = { LEVEL_L0, LEVEL_REMOTE_CACHE, true },
	[PERF_MEM_LVLNUM_L1] = { LEVEL_L1, LEVEL_REMOTE_CACHE, true },
	[PERF_MEM_LVLNUM_LFB] = { LEVEL_LFB, LEVEL_REMOTE_CACHE, true },
	[PERF_MEM_LVLNUM_L2] = { LEVEL_L2, LEVEL_REMOTE_CACHE, true },
	[NUMBER_L2_MISS_BUFFER] = { LEVEL_L2_MISS_BUFFER, LEVEL_REMOTE_CACHE, true },
	[PERF_MEM_LVLNUM_L3] = { LEVEL_L3, LEVEL_REMOTE_CACHE, true },
	[PERF_MEM_LVLNUM_L4] = { LEVEL_L4, LEVEL_REMOTE_CACHE, true },
	[PERF_MEM_LVLNUM_ANY_CACHE] = { LEVEL_ANY_CACHE, LEVEL_REMOTE_CACHE, true },
	[NUMBER_MEMORY_SIDE_CACHE] = { LEVEL_MEMORY_SIDE_CACHE, LEVEL_REMOTE_CACHE, true },
	[PERF_MEM_LVLNUM_RAM] = { LEVEL_RAM, LEVEL_REMOTE_RAM },
	[PERF_MEM_LVLNUM_PMEM] = { LEVEL_PMEM, LEVEL_REMOTE_PMEM },
	[NUMBER_CXL] = { LEVEL_CXL, LEVEL_REMOTE_CXL },
	[NUMBER_IO] = { LEVEL_IO, LEVEL_IO },
	[NUMBER_UNCACHED] = { LEVEL_UNCACHED, LEVEL_UNCACHED },
};

/* The level that is named is the one that was missed; what supplied the data is unknown. */
static enum memory_level missed_level(unsigned flags, unsigned number)
{
	if (number == PERF_MEM_LVLNUM_L3 || flags & PERF_MEM_LVL_L3)
		return LEVEL_L3_MISS;
	if (number == PERF_MEM_LVLNUM_L2 || flags & PERF_MEM_LVL_L2)
		return LEVEL_L2_MISS;
	return number == PERF_MEM_LVLNUM_L1 || flags & PERF_MEM_LVL_L1 ? LEVEL_L1_MISS
								       : LEVEL_UNKNOWN;
}

static enum memory_level flagged_level(unsigned flags, bool from_ibs)
{
	static const enum memory_level by_bit[] = {
		LEVEL_L1,	    LEVEL_LFB,	      LEVEL_L2,		LEVEL_L3,
		LEVEL_RAM,	    LEVEL_REMOTE_RAM, LEVEL_REMOTE_RAM, LEVEL_REMOTE_CACHE,
		LEVEL_REMOTE_CACHE, LEVEL_IO,	      LEVEL_UNCACHED,
	};
	unsigned levels = flags / PERF_MEM_LVL_L1;
	if (!levels)
		return LEVEL_UNKNOWN;
	unsigned lowest = (unsigned)__builtin_ctz(levels);
	/* For IBS, a cache one hop away is in the same node. */
	if (from_ibs && PERF_MEM_LVL_L1 << lowest == PERF_MEM_LVL_REM_CCE1)
		return LEVEL_PEER_CACHE;
	return by_bit[lowest];
}

static enum memory_level level_of(union perf_mem_data_src source, bool from_ibs)
{
	unsigned flags = source.mem_lvl, number = source.mem_lvl_num;
	if (flags & PERF_MEM_LVL_MISS && !(flags & PERF_MEM_LVL_HIT))
		return missed_level(flags, number);
	/* Up to Broadwell this flag comes with the number of L3. */
	if (flags & FLAGS_REMOTE_RAM && (numbered[number].cache || !numbered[number].local))
		return LEVEL_REMOTE_RAM;
	if (!numbered[number].local)
		return flagged_level(flags, from_ibs);
	if (source.mem_remote && (source.val >> HOPS_SHIFT & 7) != HOPS_SAME_NODE)
		return numbered[number].remote;
	if (source.mem_remote && numbered[number].cache)
		return LEVEL_PEER_CACHE;
	if (number == PERF_MEM_LVLNUM_ANY_CACHE && flags & PERF_MEM_LVL_L3)
		return LEVEL_L3;
	return flags & FLAGS_REMOTE_RAM ? numbered[number].remote : numbered[number].local;
}

/* Where the other fields know better than the level's own. */
static enum memory_level refine_level(enum memory_level level, union perf_mem_data_src source)
{
	unsigned region = source.val >> REGION_SHIFT & 0x1f;
	if (region == REGION_OTHER_AGENTS_IO || region == REGION_MMIO)
		return LEVEL_IO;
	if (level == LEVEL_L3 && (region == REGION_OTHER_AGENTS_SHARED_CACHE ||
				  region == REGION_OTHER_AGENTS_PRIVATE_CACHE))
		return LEVEL_PEER_CACHE;
	/* Crestmont and Skymont say RAM for a line that a cache handed over. */
	bool from_cache =
		source.mem_snoop & PERF_MEM_SNOOP_HITM || source.mem_snoopx & PERF_MEM_SNOOPX_FWD;
	return level == LEVEL_REMOTE_RAM && from_cache ? LEVEL_REMOTE_CACHE : level;
}

static int8_t flag_of(unsigned bits, unsigned yes, unsigned no)
{
	return (int8_t)(bits & yes ? 1 : bits & no ? 0 : -1);
}

void data_source_decode(uint64_t data_src, enum data_source_dialect dialect,
			struct decoded_sample *decoded)
{
	bool from_ibs = dialect == DIALECT_IBS;
	union perf_mem_data_src source = { .val = data_src };
	bool load = source.mem_op & PERF_MEM_OP_LOAD, store = source.mem_op & PERF_MEM_OP_STORE;
	decoded->op = load && store ? OP_UPDATE : load ? OP_LOAD : store ? OP_STORE : OP_UNKNOWN;
	decoded->level = refine_level(level_of(source, from_ibs), source);
	decoded->hitm = flag_of(source.mem_snoop, PERF_MEM_SNOOP_HITM,
				PERF_MEM_SNOOP_NONE | PERF_MEM_SNOOP_HIT | PERF_MEM_SNOOP_MISS);
	if (decoded->hitm < 0 && source.mem_snoopx & PERF_MEM_SNOOPX_FWD)
		decoded->hitm = 0;
	decoded->tlb_miss = flag_of(source.mem_dtlb, PERF_MEM_TLB_MISS, PERF_MEM_TLB_HIT);
	/* There is no bit for "not locked": Intel leaves the field empty, and IBS leaves it NA. */
	if (source.mem_lock & PERF_MEM_LOCK_LOCKED)
		decoded->locked = 1;
	else if ((load || store) && (from_ibs || !source.mem_lock))
		decoded->locked = 0;
}
