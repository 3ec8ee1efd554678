/* The estimates from addresses alone, on samples whose truth is known. */
#include "analyzer/names/loops/course.h"
#include "analyzer/names/loops/working_set.h"
#include "base/number.h"
#include "tests/unit/support/check.h"

enum {
	SAMPLES = 1000,
	TRIALS = 200,
	GAP_NS = 1000000,
};

#define MIB (INT64_C(1) << 20)

static uint64_t below(uint64_t limit)
{
	static uint64_t state;
	uint64_t mixed = state += 0x9e3779b97f4a7c15;
	for (int i = 0; i < 2; i++)
		mixed = (mixed ^ mixed >> 31) * 0xd6e8feb86659fd93;
	return (mixed >> 16) % limit;
}

static void add(footprint_list *list, uint64_t offset)
{
	int64_t time_ns = (int64_t)list->count * GAP_NS;
	require(vec_push(list, (struct footprint){ (UINT64_C(1) << 40) + offset, time_ns }));
}

static void the_interval_holds_the_true_working_set(void **state)
{
	(void)state;
	for (int64_t bytes = MIB; bytes <= 4096 * MIB; bytes *= 8) {
		int held = 0, near = 0;
		for (int trial = 0; trial < TRIALS; trial++) {
			AUTO_VEC footprint_list list = { 0 };
			while (list.count < SAMPLES)
				add(&list, below((uint64_t)bytes));
			struct working_set set = working_set_of(&list, 0);
			near += set.bytes > bytes / 2 && set.bytes < bytes * 2;
			held += set.low <= bytes && set.high >= bytes - bytes / 100;
		}
		assert_in_range(near, TRIALS * 98 / 100, TRIALS);
		assert_in_range(held, TRIALS * 9 / 10, TRIALS);
	}
}

static void a_few_hot_lines_do_not_hide_the_rest(void **state)
{
	(void)state;
	AUTO_VEC footprint_list list = { 0 };
	while (list.count < SAMPLES)
		add(&list, below(3) ? below(256 * MIB) : below(4) * MIB);
	assert_in_range(working_set_of(&list, 0).line_bytes, 100 * MIB, 300 * MIB);
}

static void lines_that_lie_far_apart_fit_in_a_cache(void **state)
{
	(void)state;
	AUTO_VEC footprint_list list = { 0 };
	while (list.count < SAMPLES)
		add(&list, below(500) * MIB);
	assert_in_range(working_set_of(&list, 0).line_bytes, 400 * 64, 600 * 64);
}

/* Samples of a loop, with about so many accesses between them, down the columns of a matrix. */
static struct course walk(uint64_t rows, uint64_t columns, uint64_t accesses)
{
	AUTO_VEC footprint_list list = { 0 };
	for (uint64_t done = 0; list.count < SAMPLES; done += accesses + below(accesses / 10))
		add(&list, 8 * (done % rows * columns + done / rows % columns));
	struct course course = { 0 };
	assert_ok(course_find(&list, &course));
	return course;
}

static void a_stride_shows_in_a_walk_down_columns(void **state)
{
	(void)state;
	static const uint64_t shapes[][3] = {
		{ 3000, 3000, 50000 }, { 1024, 1024, 300000 }, { 64, 16400, 20000 },
		{ 500000, 24, 90000 }, { 4001, 997, 100000 },
	};
	for (size_t i = 0; i < COUNT_OF(shapes); i++) {
		CLEANUP(course_clear)
		struct course course = walk(shapes[i][0], shapes[i][1], shapes[i][2]);
		assert_int_equal(course_stride(&course, 8), 8 * shapes[i][1]);
		assert_true(course_drifts(&course, 8 * (int64_t)shapes[i][1]));
	}
}

static void a_scan_has_an_order_and_no_stride(void **state)
{
	(void)state;
	/* The last goes round more than once between samples. */
	for (uint64_t accesses = 100000; accesses < 3000000; accesses *= 3) {
		CLEANUP(course_clear) struct course course = walk(1, 2 * MIB, accesses);
		assert_true(course.is_ordered);
		assert_int_equal(course_stride(&course, 8), 0);
	}
}

static void random_addresses_have_neither(void **state)
{
	(void)state;
	for (int trial = 0; trial < 5; trial++) {
		AUTO_VEC footprint_list list = { 0 };
		CLEANUP(course_clear) struct course course = { 0 };
		while (list.count < SAMPLES)
			add(&list, 8 * below(below(2) ? 8 * MIB : MIB));
		assert_ok(course_find(&list, &course));
		assert_false(course.is_ordered);
		assert_int_equal(course_stride(&course, 8), 0);
	}
}

/* Of an instruction that gets one in so many of a timer's samples. One in 50 of those is late. */
static bool is_dense(uint64_t one_in)
{
	AUTO_VEC footprint_list list = { 0 };
	CLEANUP(course_clear) struct course course = { 0 };
	for (int64_t tick = 0; list.count < SAMPLES; tick++) {
		if (below(one_in))
			continue;
		add(&list, below(MIB));
		list.items[list.count - 1].time_ns = tick * GAP_NS + (below(50) ? 0 : GAP_NS - 1);
	}
	assert_ok(course_find(&list, &course));
	return course.is_dense;
}

static void late_samples_do_not_change_the_density(void **state)
{
	(void)state;
	for (int trial = 0; trial < 5; trial++) {
		assert_true(is_dense(1) && is_dense(4));
		assert_false(is_dense(30) || is_dense(300));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_interval_holds_the_true_working_set),
		cmocka_unit_test(a_few_hot_lines_do_not_hide_the_rest),
		cmocka_unit_test(lines_that_lie_far_apart_fit_in_a_cache),
		cmocka_unit_test(a_stride_shows_in_a_walk_down_columns),
		cmocka_unit_test(a_scan_has_an_order_and_no_stride),
		cmocka_unit_test(random_addresses_have_neither),
		cmocka_unit_test(late_samples_do_not_change_the_density),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
