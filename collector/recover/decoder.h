/* Finds the access behind a sample that has only registers, or only the next instruction's IP. */
#pragma once

#include "collector/perf/perf_record.h"
#include "collector/resolve/code_place.h"
#include "collector/store/access.h"

/* Outside both lie null pointers with an offset, error codes, and what nothing can have touched. */
static inline bool is_user_address(uint64_t address)
{
	return address >= 0x10000 && address < UINT64_C(1) << 56;
}

static inline bool is_kernel_address(uint64_t address)
{
	return is_user_address(-address);
}

struct decoded_access {
	/* Either can be known without the other: the accessing instruction, and its address. */
	bool found;
	uint64_t ip;	     /* the instruction, if `found` */
	enum time_part part; /* only for a timer's sample */
	enum access_op op;
	uint16_t width;	  /* bytes; 0 if unknown */
	bool writes_back; /* a load whose block stores to the same address */
	bool index_lost;  /* `addr` is in the first element of the array */
	bool locked, prefetches, is_call;
	enum addr_quality quality;
	uint64_t addr;
	const int32_t *steps; /* see decoded_sample; valid until the next call */
	int32_t way_to_go;
};

struct decoder;

MUST_CHECK struct error *decoder_create(struct decoder **decoder);
void decoder_free(struct decoder *decoder);

/* For a sample that a timer took: the access that had just retired. `attr` is its event's. */
MUST_CHECK struct error *decoder_recover(struct decoder *decoder, const struct code_place *place,
					 const struct perf_event_attr *attr,
					 const struct sample *sample,
					 struct decoded_access *access);
/* The same for a breakpoint's trap. It always gives an address: the watched one, if no better. */
MUST_CHECK struct error *decoder_recover_watched(struct decoder *decoder,
						 const struct code_place *place,
						 const struct perf_event_attr *attr,
						 const struct sample *sample,
						 struct decoded_access *access);
/* For sources whose IP is the access itself: its op and width, but no address. Needs `elf`. */
MUST_CHECK struct error *decoder_describe(struct decoder *decoder, const struct code_place *place,
					  uint64_t ip, struct decoded_access *access);
/* For a sample in the kernel: what the user instruction at `ip` was about to access, or 0. */
MUST_CHECK struct error *decoder_find_fault(struct decoder *decoder, const struct code_place *place,
					    const struct perf_event_attr *attr,
					    const struct sample *sample, uint64_t ip,
					    uint64_t *address);
