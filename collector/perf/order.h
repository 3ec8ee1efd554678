/*
 * Puts records in time order. They arrive in long ascending runs, one ring's worth at a time, so
 * the runs are merged rather than the records sorted. Equal times keep their order of arrival.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/vec.h"

struct ordered_record {
	uint64_t time_ns;
	uint32_t tag; /* the caller's */
	uint32_t size;
	uint8_t bytes[];
};

struct order_run {
	uint64_t time_ns, serial; /* of the next record, and of the run */
	struct order_chunk *chunk;
	uint32_t at, end;
};

/* Starts zeroed. */
struct order {
	VEC(struct order_run) heap;
	struct order_run open; /* still being appended to, if it has a chunk */
	uint64_t open_last_ns, runs;
	struct order_chunk *filling;
	struct order_chunk *spent; /* still holds the record last taken */
	size_t bytes;		   /* held in chunks */
};

MUST_CHECK struct error *order_add(struct order *order, uint64_t time_ns, uint32_t tag,
				   const void *bytes, uint16_t size);
/* The oldest record, if it is no later than `limit_ns`. Valid until the next order_take. */
const struct ordered_record *order_take(struct order *order, uint64_t limit_ns);
void order_clear(struct order *order);
