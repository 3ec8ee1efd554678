#include "collector/trial/paired_times.h"

#include <math.h>

/* The chance of a false verdict: in all, and at the looks before the limit together. */
static const double ERROR_IN_ALL = 0.045, EARLY_ERROR = 0.02;
/* The arms differ in more than the fix, as in where blocks land. Pairs cannot cure that. */
static const double BIAS = 0.005;
/* An interval within this of no change is answer enough. */
static const double TRIFLE = 0.02;

enum {
	FIRST_LOOK = 6, /* fewer pairs of a program with two usual times can agree by chance */
	BISECTIONS = 50,
};

/* 6, 8, 12, 16, 24...: even, so that each order has been used equally often. */
static bool is_look(unsigned count)
{
	unsigned odd_part = count >> __builtin_ctz(count);
	return count >= FIRST_LOOK && odd_part <= 3;
}

static double error_of_look(const struct paired_times *times)
{
	unsigned early_looks = 0;
	for (unsigned count = 1; count < times->limit; count++)
		early_looks += is_look(count);
	if (!early_looks)
		return ERROR_IN_ALL;
	return times->count < times->limit ? EARLY_ERROR / early_looks : ERROR_IN_ALL - EARLY_ERROR;
}

/* The chance that Student's t is within sqrt(freedom) x tan(angle) of zero: a finite series. */
static double chance_within(double angle, unsigned freedom)
{
	bool is_odd = freedom % 2;
	double sum = 0, term = is_odd ? cos(angle) : 1;
	for (unsigned power = is_odd; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cos(angle) * cos(angle) * (power + 1) / (power + 2);
	}
	return is_odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

static double critical_t(double error, unsigned freedom)
{
	double low = 0, high = M_PI_2;
	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;
		*(chance_within(middle, freedom) < 1 - error ? &low : &high) = middle;
	}
	return sqrt(freedom) * tan(high);
}

/* With a toss for each pair, all might go one way, and a warm cache would pass for the fix. */
bool paired_times_fix_goes_first(const struct paired_times *times, bool coin)
{
	return coin != times->count % 2;
}

void paired_times_add(struct paired_times *times, double without, double with)
{
	double value = log(fmax(without, 1) / fmax(with, 1)), step = value - times->mean;
	times->mean += step / ++times->count;
	times->squares += step * (value - times->mean);
}

struct speedup paired_times_speedup(const struct paired_times *times)
{
	unsigned count = times->count;
	double reach = count < 2 ? NAN
				 : BIAS + critical_t(error_of_look(times), count - 1) *
						   sqrt(times->squares / (count - 1) / count);
	struct speedup speedup = { exp(times->mean), exp(times->mean - reach),
				   exp(times->mean + reach) };
	speedup.verdict = speedup.low > 1    ? SPEED_FASTER
			  : speedup.high < 1 ? SPEED_SLOWER
					     : SPEED_INCONCLUSIVE;
	return speedup;
}

bool paired_times_suffice(const struct paired_times *times)
{
	if (times->count >= times->limit)
		return true;
	if (!times->count || !is_look(times->count))
		return false;
	struct speedup speedup = paired_times_speedup(times);
	return speedup.verdict != SPEED_INCONCLUSIVE ||
	       (speedup.low > 1 - TRIFLE && speedup.high < 1 + TRIFLE);
}
