#include "analyzer/diagnose/layout/packing.h"
#include "base/number.h"
#include "tests/unit/support/check.h"

static void add(struct packing *packing, int64_t size, int64_t alignment, enum heat heat,
		bool movable)
{
	int64_t offset = (int64_t)align_up((uint64_t)packing->size, (uint64_t)alignment);
	struct packed_member piece = {
		packing->pieces.count, 1, offset, size, alignment, heat, movable
	};
	if (heat == HEAT_HOT)
		require(vec_push(&packing->hot,
				 (struct hot_range){ packing->pieces.count, 0, size }));
	require(vec_push(&packing->pieces, piece));
	packing->size = offset + size;
	packing->alignment = MAX(packing->alignment, alignment);
}

static int by_new_offset(const void *left, const void *right)
{
	const struct packed_member *a = left, *b = right;
	return COMPARE(a->new_offset, b->new_offset);
}

static int64_t lines_by_marking(const struct packing *packing, bool moved)
{
	bool used[256] = { 0 };
	VEC_FOREACH(piece, &packing->pieces)
		for (int64_t at = 0; piece->heat == HEAT_HOT && at < piece->size; at++)
			used[((moved ? piece->new_offset : piece->offset) + at) /
			     CACHE_LINE_BYTES] = true;
	int64_t lines = 0;
	for (size_t i = 0; i < COUNT_OF(used); i++)
		lines += used[i];
	return lines;
}

TEST(offsets_are_those_that_a_compiler_would_give)
{
	uint64_t seed = 1;
	for (int round = 0; round < 3000; round++) {
		struct packing packing = { 0 };
		for (uint64_t count = 1 + check_random(&seed) % 20; count; count--) {
			int64_t alignment = 1 << check_random(&seed) % 5;
			add(&packing, alignment * (int64_t)(1 + check_random(&seed) % 9), alignment,
			    check_random(&seed) % 3, true);
		}
		packing_solve(&packing);
		assert_int_equal(packing.lines, lines_by_marking(&packing, false));
		assert_int_equal(packing.new_lines, lines_by_marking(&packing, true));
		vec_sort(&packing.pieces, by_new_offset);
		uint64_t end = 0;
		VEC_FOREACH(piece, &packing.pieces) {
			assert_int_equal(piece->new_offset,
					 align_up(end, (uint64_t)piece->alignment));
			end = (uint64_t)(piece->new_offset + piece->size);
		}
		assert_int_equal(packing.new_size, align_up(end, (uint64_t)packing.alignment));
		packing_clear(&packing);
	}
}

TEST(bases_stay_first_and_a_flexible_array_last)
{
	struct packing packing = { 0 };
	add(&packing, 8, 8, HEAT_HOT, false);
	add(&packing, 12, 4, HEAT_COLD, false);
	add(&packing, 100, 1, HEAT_COLD, true);
	add(&packing, 4, 4, HEAT_COLD, true);
	add(&packing, 8, 8, HEAT_HOT, true);
	add(&packing, 0, 8, HEAT_COLD, false);
	packing_solve(&packing);
	const int64_t expected[] = { 0, 8, 32, 20, 24, 136 };
	for (size_t i = 0; i < COUNT_OF(expected); i++)
		assert_int_equal(packing.pieces.items[i].new_offset, expected[i]);
	assert_int_equal(packing.lines, 2);
	assert_int_equal(packing.new_lines, 1);
	packing_clear(&packing);
}

TEST(cold_lines_inside_a_hot_member_do_not_count)
{
	struct packing packing = { 0 };
	add(&packing, 200, 8, HEAT_HOT, true);
	packing.hot.items[0].to = 8;
	require(vec_push(&packing.hot, (struct hot_range){ 0, 192, 200 }));
	packing_solve(&packing);
	assert_int_equal(packing.lines, 2);
	packing_clear(&packing);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(offsets_are_those_that_a_compiler_would_give),
		cmocka_unit_test(bases_stay_first_and_a_flexible_array_last),
		cmocka_unit_test(cold_lines_inside_a_hot_member_do_not_count),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
