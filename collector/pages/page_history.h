/*
 * What page faults have shown of each page of one address space, or of one piece of shared memory.
 * A forked child shares its parent's entries until either changes them, as it shares the pages.
 * Once a recording's histories have used up their memory, further pages stay unknown.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/map.h"

/* All zeros if nothing is known. */
struct page_past {
	uint32_t touch_id; /* the row of the fault that placed it; 0 if that was not seen */
	uint32_t serial;   /* the newest mapping at the time. A newer one holds other pages. */
	uint32_t node : 11, left_node : 11; /* plus 1: where it is, and where it was before */
	uint32_t forks : 8;		    /* the history's, at the page's latest fault */
	uint32_t is_borrowed : 1; /* it was only read, so a write will place a page of its own */
	uint32_t is_probed : 1;	  /* a fault has begun that may migrate it */
};

/* Starts zeroed. */
struct page_history {
	struct map stretches;
	struct page_stretch *last_opened; /* faults often follow one another through a stretch */
	size_t *used_bytes;		  /* by all histories; NULL while this one is empty */
	uint8_t forks;			  /* that it has been on either side of; may wrap */
};

void page_history_clear(struct page_history *history);
/* `child` is empty. */
MUST_CHECK struct error *page_history_fork(struct page_history *child, struct page_history *parent);

struct page_past page_history_get(const struct page_history *history, uint64_t address);
/* The size of the huge page that a fault last mapped there; 0 if it was small, or not seen. */
uint64_t page_history_huge_size(const struct page_history *history, uint64_t address);
/* Describes the whole page of `page_size` that holds the address. */
MUST_CHECK struct error *page_history_put(struct page_history *history, size_t *used_bytes,
					  uint64_t address, uint64_t page_size,
					  struct page_past past);
/* The same, but where small pages have been joined since, only the first one's entry changes. */
MUST_CHECK struct error *page_history_amend(struct page_history *history, size_t *used_bytes,
					    uint64_t address, uint64_t page_size,
					    struct page_past past);
