/* The samples that can show sharing, in memory, with those of each cache line together. */
#pragma once

#include "analyzer/query/report.h"
#include "base/arch/cache_line.h"

/* One sample whose address is exact or derived. */
struct touch {
	int64_t memory; /* an address space, or if negative an origin that processes share */
	uint64_t at;	/* the address there, or the offset */
	int64_t time_ns, sample_id;
	uint64_t address;	   /* as its thread saw it */
	uint64_t block, block_end; /* the addresses of its region; both 0 if unknown */
	float cost, store_cost;	   /* 0 unless `is_chosen` */
	int32_t task_id, space_id, origin_id, region_id, instruction_id;
	int32_t cpu;   /* -1 if unknown */
	uint8_t width; /* within the line; 1 if unknown */
	bool writes;   /* or is the load of a read-modify-write */
	bool hitm, spins;
	bool has_width, has_hitm;
	bool is_chosen;	   /* by the filters, of which only --time drops it */
	bool is_steady;	   /* its thread was seen at no other address with this instruction */
	bool is_contended; /* it counts towards the verdict on its line */
};

struct touches {
	VEC(struct touch) list; /* by line, then time */
	double part_read;	/* of the capture's samples; 1 unless there were too many */
};

/* Of more than `most_rows` samples, reads evenly spaced runs. */
MUST_CHECK struct error *touches_read(struct report *report, int64_t most_rows,
				      struct touches *touches);

static inline bool touch_same_line(const struct touch *a, const struct touch *b)
{
	return a->memory == b->memory && a->at / CACHE_LINE_BYTES == b->at / CACHE_LINE_BYTES;
}

_Static_assert(CACHE_LINE_BYTES <= 64, "touch_bytes needs a bit for each byte of a line");

/* A bit for each byte of the line. */
static inline uint64_t touch_bytes(const struct touch *touch)
{
	return UINT64_MAX >> (64 - touch->width) << touch->at % CACHE_LINE_BYTES;
}

/* Two blocks with addresses in common were never there together: the memory was reused. */
static inline bool touch_is_reuse(const struct touch *a, const struct touch *b)
{
	return a->space_id == b->space_id && a->region_id != b->region_id &&
	       a->block < b->block_end && b->block < a->block_end;
}
