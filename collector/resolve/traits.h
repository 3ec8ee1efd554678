/*
 * What an event's samples can tell. Code outside collector/source asks these, and never which
 * source it has. They are stored as columns of the table `events`, for the analyzer to do the same.
 */
#pragma once

#include <stdbool.h>

struct traits {
	/* What the period counts. If none is set, it is only known by the event's name. */
	bool measures_time;   /* nanoseconds of CPU time */
	bool counts_accesses; /* loads or stores */
	bool counts_faults;   /* page faults: a sample shows a page's first use, and no later one */

	bool counts_exactly; /* at a period of 1, it misses nothing */
	bool sees_writes;    /* it samples stores, so finding none is evidence */
	bool watches_range;  /* it sees only the addresses that the user chose */
	bool needs_recovery; /* the access is worked out from the code around the sampled IP */
};
