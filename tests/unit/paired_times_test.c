/* The verdicts of `try`, on synthetic times. */
#include "collector/trial/paired_times.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "tests/unit/support/check.h"

enum {
	TRIALS = 4000
};

enum noise {
	NOISE_NORMAL,
	NOISE_SPIKES,	 /* now and then a run takes several times as long */
	NOISE_TWO_MODES, /* as when a layout is lucky or not */
	NOISE_DRIFT,	 /* the machine's speed wanders */
	NOISE_ORDER,	 /* the second run of a pair finds the caches warm */
	NOISES
};

struct machine_model {
	enum noise noise;
	unsigned short seed[3];
	double drift;
};

static double draw_normal(struct machine_model *it)
{
	return sqrt(-2 * log(1 - erand48(it->seed))) * cos(2 * M_PI * erand48(it->seed));
}

static double draw_time(struct machine_model *it, bool is_second)
{
	double chance = erand48(it->seed), logarithm = 0.1 * draw_normal(it);
	it->drift += 0.1 * draw_normal(it);
	if (it->noise == NOISE_SPIKES)
		logarithm += chance < 0.1 ? 1.5 * erand48(it->seed) : 0;
	else if (it->noise == NOISE_TWO_MODES)
		logarithm = logarithm / 100 + (chance < 0.5 ? 0.3 : 0);
	else if (it->noise == NOISE_DRIFT)
		logarithm = logarithm / 10 + it->drift;
	else if (it->noise == NOISE_ORDER)
		logarithm = logarithm / 10 - 0.2 * is_second;
	return 1e9 * exp(logarithm);
}

static struct paired_times run_trial(struct machine_model *model, unsigned limit, double speedup)
{
	struct paired_times times = { limit };
	model->drift = 0;
	for (bool coin = false; !paired_times_suffice(&times);) {
		coin = times.count % 2 ? coin : erand48(model->seed) < 0.5;
		bool fix_first = paired_times_fix_goes_first(&times, coin);
		double first = draw_time(model, false), second = draw_time(model, true);
		paired_times_add(&times, fix_first ? second : first,
				 (fix_first ? first : second) / speedup);
	}
	return times;
}

static void a_fix_that_does_nothing_seldom_gets_a_verdict(void **state)
{
	(void)state;
	static const unsigned limits[] = { 6, 7, 10, 30, 100 };
	for (enum noise noise = 0; noise < NOISES; noise++) {
		for (size_t i = 0; i < COUNT_OF(limits); i++) {
			struct machine_model model = { noise, { 1, 2, 3 } };
			int verdicts = 0;
			for (int trial = 0; trial < TRIALS; trial++) {
				struct paired_times times = run_trial(&model, limits[i], 1);
				verdicts +=
					paired_times_speedup(&times).verdict != SPEED_INCONCLUSIVE;
			}
			assert_in_range(verdicts, 0, TRIALS / 20);
		}
	}
}

static void a_real_effect_is_found_early_and_lies_in_the_interval(void **state)
{
	(void)state;
	static const double speedups[] = { 1.25, 0.8 };
	for (size_t i = 0; i < COUNT_OF(speedups); i++) {
		struct machine_model model = { NOISE_NORMAL, { 4, 5, 6 } };
		int right = 0, covered = 0, pairs = 0;
		for (int trial = 0; trial < TRIALS; trial++) {
			struct paired_times times = run_trial(&model, 30, speedups[i]);
			struct speedup it = paired_times_speedup(&times);
			right += it.verdict == (speedups[i] > 1 ? SPEED_FASTER : SPEED_SLOWER);
			covered += it.low < speedups[i] && speedups[i] < it.high;
			pairs += (int)times.count;
		}
		assert_in_range(right, TRIALS * 99 / 100, TRIALS);
		assert_in_range(covered, TRIALS * 95 / 100, TRIALS);
		assert_in_range(pairs / TRIALS, 6, 12);
	}
}

/* Student's t with 4.5% outside is 14.12 for 1 degree of freedom, 4.553 for 2 and 2.880 for 4. */
static void the_interval_is_that_of_students_t(void **state)
{
	(void)state;
	static const struct {
		unsigned count;
		double deviation, t;
	} cases[] = { { 2, 0.70711, 14.124 }, { 3, 1, 4.5534 }, { 5, 1.58114, 2.8803 } };
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct paired_times times = { cases[i].count };
		for (unsigned pair = 0; pair < cases[i].count; pair++)
			paired_times_add(&times, 1e9 * exp(pair), 1e9);
		struct speedup it = paired_times_speedup(&times);
		assert_float_equal(log(it.ratio), (cases[i].count - 1) / 2.0, 1e-6);
		assert_float_equal(log(it.high / it.ratio),
				   0.005 + cases[i].t * cases[i].deviation / sqrt(cases[i].count),
				   0.002);
	}
}

static void a_steady_trifle_is_no_verdict_and_ends_the_trial(void **state)
{
	(void)state;
	struct paired_times times = { 30 };
	paired_times_add(&times, 2e9, 1e9);
	assert_int_equal(paired_times_speedup(&times).verdict, SPEED_INCONCLUSIVE);
	for (times = (struct paired_times){ 30 }; !paired_times_suffice(&times);)
		paired_times_add(&times, 1e9, 1.001e9);
	assert_int_equal(times.count, 6);
	assert_int_equal(paired_times_speedup(&times).verdict, SPEED_INCONCLUSIVE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_fix_that_does_nothing_seldom_gets_a_verdict),
		cmocka_unit_test(a_real_effect_is_found_early_and_lies_in_the_interval),
		cmocka_unit_test(the_interval_is_that_of_students_t),
		cmocka_unit_test(a_steady_trifle_is_no_verdict_and_ends_the_trial),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
