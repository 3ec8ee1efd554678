/* A way to ask where a running process's pages are now. Zeroed, it stands for none. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A page's state is its node, or one of these. */
enum page_state {
	PAGE_ZERO = -1,	    /* the shared zero page, or a device's memory */
	PAGE_ABSENT = -2,   /* never touched, swapped out or freed */
	PAGE_UNMAPPED = -3, /* nothing is mapped there */
	PAGE_HIDDEN = -4,   /* resident, but automatic balancing hides it from move_pages */
	PAGE_REFUSED = -5,  /* we may not ask */
	PAGE_ENDED = -6,    /* the process has ended */
};

enum {
	SWEEP_PAGES = 512
};

/* A run of pages that is looked at as a whole, which costs little more than one page does. */
struct page_sweep {
	uint64_t start;
	bool is_present[SWEEP_PAGES]; /* the zero page is, too */
};

struct page_asker {
	/* `pages` are addresses, best in ascending order. `tid` is the thread to try first. */
	void (*ask)(void *context, pid_t pid, pid_t tid, void **pages, int *states, size_t count);
	/*
	 * The same, but quicker, as all that is no resident page is just PAGE_ABSENT. `shared` may
	 * be NULL, and gets whether a page is mapped more than once.
	 */
	void (*ask_resident)(void *context, pid_t pid, pid_t tid, void **pages, int *states,
			     bool *shared, size_t count);
	void (*sweep)(void *context, pid_t pid, pid_t tid, struct page_sweep *sweeps, size_t count);
	void *context;
	uint64_t page_size;
	bool always_refused; /* even for our own pages, so the cause is not the target's owner */
};
