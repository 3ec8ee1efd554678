#include "collector/store/access.h"

#include <assert.h>

#include "base/number.h"

const char *access_op_name(enum access_op op)
{
	static const char *const names[] = {
		[OP_LOAD] = "load",
		[OP_STORE] = "store",
		[OP_UPDATE] = "update",
	};
	assert(op < COUNT_OF(names));
	return names[op];
}

const char *addr_quality_name(enum addr_quality quality)
{
	static const char *const names[] = {
		[ADDR_EXACT] = "exact",
		[ADDR_DERIVED] = "derived",
		[ADDR_NEARBY] = "nearby",
	};
	assert(quality < COUNT_OF(names));
	return names[quality];
}

const char *time_part_name(enum time_part part)
{
	static const char *const names[] = {
		[PART_DATA] = "data",
		[PART_COMPUTE] = "compute",
		[PART_SPIN] = "spin",
		[PART_KERNEL] = "kernel",
	};
	assert(part < COUNT_OF(names));
	return names[part];
}

const char *memory_level_name(enum memory_level level)
{
	static const char *const names[] = {
		[LEVEL_L0] = "L0",
		[LEVEL_L1] = "L1",
		[LEVEL_LFB] = "LFB",
		[LEVEL_L2] = "L2",
		[LEVEL_L2_MISS_BUFFER] = "L2 miss buffer",
		[LEVEL_L3] = "L3",
		[LEVEL_L4] = "L4",
		[LEVEL_ANY_CACHE] = "cache",
		[LEVEL_MEMORY_SIDE_CACHE] = "memory-side cache",
		[LEVEL_PEER_CACHE] = "peer cache",
		[LEVEL_REMOTE_CACHE] = "remote cache",
		[LEVEL_RAM] = "RAM",
		[LEVEL_REMOTE_RAM] = "remote RAM",
		[LEVEL_PMEM] = "PMEM",
		[LEVEL_REMOTE_PMEM] = "remote PMEM",
		[LEVEL_CXL] = "CXL",
		[LEVEL_REMOTE_CXL] = "remote CXL",
		[LEVEL_IO] = "I/O",
		[LEVEL_UNCACHED] = "uncached",
		[LEVEL_L1_MISS] = "L1 miss",
		[LEVEL_L2_MISS] = "L2 miss",
		[LEVEL_L3_MISS] = "L3 miss",
	};
	assert(level < COUNT_OF(names));
	return names[level];
}

const char *node_gap_name(enum node_gap gap)
{
	static const char *const names[] = {
		[GAP_NEARBY_ADDRESS] = "nearby address",
		[GAP_KERNEL_ADDRESS] = "kernel address",
		[GAP_NO_PHYSICAL_ADDRESS] = "no physical address",
		[GAP_UNKNOWN_MEMORY_BLOCK] = "physical address in no known memory block",
		[GAP_ZERO_PAGE] = "zero page or device memory",
		[GAP_NOT_RESIDENT] = "page not resident",
		[GAP_NOT_MAPPED] = "address not mapped",
		[GAP_HIDDEN] = "hidden by NUMA balancing",
		[GAP_REFUSED] = "move_pages refused",
		[GAP_PROCESS_ENDED] = "process ended",
		[GAP_REPLACED] = "page gone before it was looked up",
		[GAP_MIGRATING] = "page was being migrated",
	};
	assert(gap < COUNT_OF(names));
	return names[gap];
}

const char *refault_name(enum refault refault)
{
	static const char *const names[] = {
		[REFAULT_REPEAT] = "repeat",
		[REFAULT_HINT] = "hint",
		[REFAULT_MOVE] = "move",
		[REFAULT_RETURN] = "return",
	};
	assert(refault < COUNT_OF(names));
	return names[refault];
}
