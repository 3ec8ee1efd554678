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
	double spin_cost; /* the part of the cost that is spinning */
};

struct change {
	struct amount sides[SIDE_COUNT];
	double slack; /* so much of it may be time that is only charged differently; see slack.h */
	bool is_uneven; /* one part of it changed alone, whereas a busy machine slows them all */
};

/* What two runs of one build differ by. */
struct noise {
	double drift;	   /* from run to run, as a part of the smaller cost */
	double spin_drift; /* more of it for spinning, which depends on how threads are scheduled */
	double calm_drift; /* in place of `drift` for an uneven change */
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
