#include "analyzer/present/diff/change.h"

#include <math.h>

/* A table has many rows, and one false alarm in any of them fails a build. */
static const double standard_errors = 3;
/* Small counts are not normally distributed, and address randomisation moves a few faults. */
static const double fewest_samples = 10;

void amount_add(struct amount *sum, const struct amount *part)
{
	sum->samples += part->samples;
	sum->cost += part->cost;
	sum->variance += part->variance;
	sum->spin_cost += part->spin_cost;
}

double change_cost(const struct change *change)
{
	return change->sides[AFTER].cost - change->sides[BEFORE].cost;
}

double change_noise(const struct change *change, const struct noise *noise)
{
	const struct amount *before = &change->sides[BEFORE], *after = &change->sides[AFTER];
	double drift = change->is_uneven ? noise->calm_drift : noise->drift;
	return standard_errors * sqrt(before->variance + after->variance) +
	       fewest_samples * noise->sample_cost +
	       drift * (fmin(before->cost, after->cost) + change->slack) +
	       noise->spin_drift * fmin(before->spin_cost, after->spin_cost) + change->slack;
}

bool change_is_real(const struct change *change, const struct noise *noise)
{
	return fabs(change_cost(change)) > change_noise(change, noise);
}

const char *change_verdict(const struct change *change, const struct noise *noise)
{
	if (!change_is_real(change, noise))
		return "noise";
	if (change_cost(change) > 0)
		return change->sides[BEFORE].samples ? "worse" : "new";
	return change->sides[AFTER].samples ? "better" : "gone";
}

const char *change_mark(const struct change *change, const struct noise *noise)
{
	if (change_is_real(change, noise))
		return change_verdict(change, noise);
	struct change as_charged = { { change->sides[BEFORE], change->sides[AFTER] } };
	return change_is_real(&as_charged, noise) ? "?" : "~";
}
