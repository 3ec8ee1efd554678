/* One cost before and after, and whether the difference is more than noise. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum diff_side {
	BEFORE,
	AFTER,
	SIDE_COUNT,
};

struct amount {
	int64_t samples;
	double cost, variance;
};

struct change {
	struct amount sides[SIDE_COUNT];
	double slack; /* so much of it may be time that is only charged differently; see slack.h */
};

/* What two runs of one build differ by. */
struct noise {
	double drift;	    /* from run to run, as a part of the smaller cost */
	double sample_cost; /* of a typical sample, in the coarser capture */
};

void amount_add(struct amount *sum, const struct amount *part);

double change_cost(const struct change *change);
/* The largest difference in cost that noise and slack explain. */
double change_noise(const struct change *change, const struct noise *noise);
bool change_is_real(const struct change *change, const struct noise *noise);
/* "worse", "better", "new", "gone" or "noise". */
const char *change_verdict(const struct change *change, const struct noise *noise);
/* The verdict for a terminal: "~" for noise, and "?" for what only slack explains. */
const char *change_mark(const struct change *change, const struct noise *noise);
