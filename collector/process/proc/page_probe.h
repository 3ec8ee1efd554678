/* Asks the kernel where a process's pages are now: move_pages, then pagemap. Moves nothing. */
#pragma once

#include "collector/pages/page_asker.h"
#include "collector/pages/topology.h"

struct page_probe {
	struct topology *topology;
	uint64_t page_size;
	uint64_t zero_frame;	    /* of the shared zero page; 0 if frames are hidden from us */
	bool efault_means_unmapped; /* older kernels also give it for untouched pages */
	bool may_hide; /* automatic balancing is on; the caller sets this after the start */
	int refusal;   /* the errno, if move_pages is refused even for our own pages */
};

/* Learns how this kernel answers, from two pages of our own. `probe` must outlive the result. */
struct page_asker page_probe_start(struct page_probe *probe, struct topology *topology);
