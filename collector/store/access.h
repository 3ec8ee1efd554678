/* What kind of access a sample shows. See accesses in schema/recording.sql. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum access_op {
	OP_UNKNOWN,
	OP_LOAD,
	OP_STORE,
	OP_UPDATE, /* one instruction that loads and stores */
};

/* How far a sample's data address can be trusted. */
enum addr_quality {
	ADDR_NONE,
	ADDR_EXACT,   /* the hardware gave it, or the sampled registers still hold it */
	ADDR_DERIVED, /* worked out by undoing instructions, or from several paths that agree */
	ADDR_NEARBY,  /* in the right kind of object, but perhaps in another element of it */
};

/* What a timer's sample found its thread doing. */
enum time_part {
	PART_UNKNOWN,
	PART_DATA, /* an access, whether or not its address is known */
	PART_COMPUTE,
	PART_SPIN,
	PART_KERNEL,
	PART_COUNT,
};

/* Where the data came from. */
enum memory_level {
	LEVEL_UNKNOWN,
	LEVEL_L0,
	LEVEL_L1,
	LEVEL_LFB, /* an earlier miss was already fetching the line */
	LEVEL_L2,
	LEVEL_L2_MISS_BUFFER,
	LEVEL_L3,
	LEVEL_L4,
	LEVEL_ANY_CACHE,
	LEVEL_MEMORY_SIDE_CACHE,
	LEVEL_PEER_CACHE, /* another core complex of the same node */
	LEVEL_REMOTE_CACHE,
	LEVEL_RAM,
	LEVEL_REMOTE_RAM,
	LEVEL_PMEM,
	LEVEL_REMOTE_PMEM,
	LEVEL_CXL,
	LEVEL_REMOTE_CXL,
	LEVEL_IO,
	LEVEL_UNCACHED,
	/* The hardware says only which cache did not have the data. */
	LEVEL_L1_MISS,
	LEVEL_L2_MISS,
	LEVEL_L3_MISS,
};

/* Why the node of an address's page is unknown. */
enum node_gap {
	GAP_NONE,
	GAP_NEARBY_ADDRESS,
	GAP_KERNEL_ADDRESS,
	GAP_NO_PHYSICAL_ADDRESS,
	GAP_UNKNOWN_MEMORY_BLOCK,
	GAP_ZERO_PAGE,
	GAP_NOT_RESIDENT,
	GAP_NOT_MAPPED,
	GAP_HIDDEN,
	GAP_REFUSED,
	GAP_PROCESS_ENDED,
	GAP_REPLACED,
	GAP_MIGRATING,
};

/* Why a page fault placed no page. */
enum refault {
	REFAULT_NONE,
	REFAULT_REPEAT, /* another process, or this one before a fork, had placed it */
	REFAULT_HINT,	/* automatic NUMA balancing wanted to see who uses it */
	REFAULT_MOVE,	/* the same, and the page was seen to change its node */
	REFAULT_RETURN, /* the same, to the node that it had last left */
};

/* Flags and nodes of -1 are unknown. It serves as a key, so it may have no padding. */
struct access {
	uint64_t data_src;
	uint32_t event_id;
	int16_t cpu_node, mem_node;
	uint8_t op : 4;		/* enum access_op */
	uint8_t part : 4;	/* enum time_part */
	uint8_t level;		/* enum memory_level */
	uint8_t quality : 2;	/* enum addr_quality */
	uint8_t page_shift : 6; /* the logarithm of the page's size; 0 if unknown */
	uint8_t node_gap : 5;	/* enum node_gap */
	uint8_t refault : 3;	/* enum refault */
	int8_t hitm, tlb_miss, locked;
	uint8_t has_data_src : 1;
	/* The rest is not stored, and only keeps unlike samples out of one sum. */
	uint8_t has_weight : 1;	      /* or a mean latency would be too low */
	uint8_t period_magnitude : 6; /* in frequency mode, the first samples stand for far less */
};

/* The words that a capture stores. The first value of each enum gives NULL. */
const char *access_op_name(enum access_op op);
const char *addr_quality_name(enum addr_quality quality);
const char *time_part_name(enum time_part part);
const char *memory_level_name(enum memory_level level);
const char *node_gap_name(enum node_gap gap);
const char *refault_name(enum refault refault);
