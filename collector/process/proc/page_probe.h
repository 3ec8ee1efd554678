/* Asks the kernel where a process's pages are now: move_pages, then pagemap. Moves nothing. */
#pragma once

#include <sys/types.h>

#include "collector/pages/topology.h"

/* A page's state is its node, or one of these. */
enum page_state {
	PAGE_ZERO = -1,	    /* the shared zero page, or a device's memory */
	PAGE_ABSENT = -2,   /* never touched, swapped out or freed */
	PAGE_UNMAPPED = -3, /* nothing is mapped there */
	PAGE_HIDDEN = -4,   /* resident, but automatic balancing hides it from move_pages */
	PAGE_REFUSED = -5,  /* we may not ask */
	PAGE_ENDED = -6,    /* the process has ended */
};

struct page_probe {
	struct topology *topology;
	uint64_t page_size;
	uint64_t zero_frame;	    /* of the shared zero page; 0 if frames are hidden from us */
	bool efault_means_unmapped; /* older kernels also give it for untouched pages */
	int refusal;		    /* the errno, if move_pages is refused even for our own pages */
};

/* Learns how this kernel answers, from two pages of our own. */
void page_probe_init(struct page_probe *probe, struct topology *topology);
/* `pages` are addresses, best in ascending order. `tid` is the thread to try first. */
void page_probe_ask(const struct page_probe *probe, pid_t pid, pid_t tid, void **pages, int *states,
		    size_t count);
