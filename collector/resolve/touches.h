/*
 * Tells the page faults that place a page from those that do not, and finds the fault that placed
 * a sample's page. A page faults again when another process maps it, after a fork, and each time
 * that automatic NUMA balancing takes it away to see who wants it: a hint fault.
 */
#pragma once

#include "collector/process/sighting.h"

/* An access to a page. */
struct page_touch {
	const struct mapping *mapping; /* NULL if unknown */
	uint64_t address;
	uint64_t page_size; /* a power of two, or 0 if unknown */
	uint32_t row_id;    /* that it will have */
	bool is_fault, only_reads;
};

/* What a touch turned out to be. It has to be concluded or dropped. */
struct judged_touch {
	enum refault refault;
	uint32_t first_touch_id; /* for what is no fault; 0 if unknown */
	uint64_t page_size; /* as a fault gave it; for what is no fault, 0 unless that was huge */

	/* Where a fault's node is to be noted, once that is known. */
	struct space *space;
	struct page_history *history;
	uint64_t place;
};

/* The thread has begun a fault, and the page tables then had a page of this size, or 0 for none. */
MUST_CHECK struct error *touches_begin_fault(const struct sighting *seen, uint64_t address,
					     uint64_t page_size);
MUST_CHECK struct error *touches_judge(const struct tasks *tasks, const struct sighting *seen,
				       const struct page_touch *touch, struct judged_touch *judged);
/* In the same order, with the page's node or -1. A hint fault may turn out to have moved it. */
MUST_CHECK struct error *touches_conclude(struct judged_touch *judged, int node);
void touches_drop(struct judged_touch *judged);
