/*
 * The speed-up from pairs of timings, and when there are enough of them.
 *
 * Looking at a 95% interval after every pair would soon find an effect where there is none. So
 * there are few looks, fixed in advance, and they share the 5% between them. The interval that
 * is reported is that of the last look, and is wider than a plain one.
 */
#pragma once

#include <stdbool.h>

/* Starts zeroed, but for `limit`. */
struct paired_times {
	unsigned limit, count;
	double mean, squares; /* of the logarithms of the ratios; the second about the mean */
};

enum speed_verdict {
	SPEED_INCONCLUSIVE,
	SPEED_FASTER,
	SPEED_SLOWER,
};

/* How many times as fast the runs with the fix are. With one pair, the bounds are NAN. */
struct speedup {
	double ratio, low, high;
	enum speed_verdict verdict;
};

/* Whether the next pair starts with the fix, given a coin that is tossed once for every two. */
bool paired_times_fix_goes_first(const struct paired_times *times, bool coin);
void paired_times_add(struct paired_times *times, double without, double with);
struct speedup paired_times_speedup(const struct paired_times *times);
/* True at the limit, and at a look that finds a verdict or no room for one that matters. */
bool paired_times_suffice(const struct paired_times *times);
