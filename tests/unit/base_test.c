#include <errno.h>

#include "base/cursor.h"
#include "base/id_set.h"
#include "base/map.h"
#include "base/text.h"
#include "base/vec.h"
#include "tests/unit/support/check.h"

TEST(errors_keep_their_cause)
{
	struct error *error = error_wrap(error_errno(ENOENT, "cannot read %s", "x"), "loading");
	assert_int_equal(error->code, ENOENT);
	assert_fails(error, "loading: cannot read x: No such file");
}

TEST(cursor_stays_failed)
{
	const uint8_t bytes[] = { 1, 2, 3, 4, 5 };
	struct cursor cursor = cursor_over(bytes, sizeof(bytes));
	assert_int_equal(cursor_u32(&cursor), 0x04030201);
	assert_int_equal(cursor_u16(&cursor), 0);
	assert_int_equal(cursor_u8(&cursor), 0);
	assert_true(cursor.failed);

	cursor = cursor_over(bytes, sizeof(bytes));
	assert_null(cursor_take_array(&cursor, UINT64_C(1) << 61, 8));
	cursor = cursor_over("18446744073709551616", 20);
	cursor_number(&cursor, 10);
	assert_true(cursor.failed);
}

TEST(id_lists_round_trip)
{
	struct id_set set;
	assert_ok(id_set_parse(&set, "0-1,3-9,64,8191\n"));
	assert_int_equal(id_set_count(&set), 11);
	AUTO_FREE char *list = id_set_format(&set);
	assert_string_equal(list, "0-1,3-9,64,8191");
	assert_fails(id_set_parse(&set, "3-1"), "not a list");
	assert_fails(id_set_parse(&set, "0-99999"), "not a list");
}

TEST(map_finds_what_is_left_after_removals)
{
	struct square {
		uint64_t root, value;
	};
	CLEANUP(map_clear) struct map map = MAP_OF(struct square, root);
	for (uint64_t i = 0; i < 1000; i++) {
		struct square *square = map_insert(&map, &i, NULL);
		require(square);
		square->value = i * i;
	}
	MAP_FOREACH(struct square, square, &map)
		if (square->root % 2)
			map_remove(&map, square);
	assert_int_equal(map_count(&map), 500);
	assert_null(map_find(&map, &(uint64_t){ 7 }));
	const struct square *found = map_find(&map, &(uint64_t){ 8 });
	require(found);
	assert_int_equal(found->value, 64);
}

/* Each size of key has code of its own, and removals leave marks that must not fill the table. */
TEST(map_survives_churn_with_keys_of_any_size)
{
	const uint16_t kept = 100, all = 2000;
	for (size_t size = sizeof(uint16_t); size <= 32; size++) {
		CLEANUP(map_clear) struct map map = { size, size };
		uint8_t key[32] = { 0 }, *number = key + size - sizeof(uint16_t);
		for (uint16_t i = 0; i < all; i++) {
			bool added;
			memcpy(number, &i, sizeof(i));
			require(map_insert(&map, key, &added) && added);
			map_prefetch(&map, key, 1);
			memcpy(number, &(uint16_t){ (uint16_t)(i - kept) }, sizeof(i));
			void *old = map_find(&map, key);
			assert_int_equal(old != NULL, i >= kept);
			if (old)
				map_remove(&map, old);
			assert_null(map_find(&map, key));
		}
		assert_int_equal(map_count(&map), kept);
	}
}

TEST(map_copies_string_keys)
{
	struct word {
		const char *text;
	};
	CLEANUP(map_clear) struct map map = MAP_OF_STRINGS(struct word);
	char key[] = "node";
	const struct word *word = map_insert(&map, key, NULL);
	require(word);
	key[0] = 'c';
	assert_string_equal(word->text, "node");
	assert_ptr_equal(map_find(&map, "node"), word);
}

TEST(vec_inserts_and_removes)
{
	AUTO_VEC VEC(int) numbers = { 0 };
	for (int i = 0; i < 20; i++)
		require(vec_insert(&numbers, 0, i));
	vec_remove(&numbers, 1, 18);
	assert_int_equal(numbers.count, 2);
	assert_memory_equal(numbers.items, ((int[]){ 19, 0 }), 2 * sizeof(int));
}

TEST(text_cannot_drive_a_terminal)
{
	char text[] = "a\033[2J\xc2\x9b\xff\xc3\xa9\n";
	text_make_printable(text);
	assert_string_equal(text, "a?[2J??\xc3\xa9?");
	assert_int_equal(text_distance("reprot", "report"), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(errors_keep_their_cause),
		cmocka_unit_test(cursor_stays_failed),
		cmocka_unit_test(id_lists_round_trip),
		cmocka_unit_test(map_finds_what_is_left_after_removals),
		cmocka_unit_test(map_survives_churn_with_keys_of_any_size),
		cmocka_unit_test(map_copies_string_keys),
		cmocka_unit_test(vec_inserts_and_removes),
		cmocka_unit_test(text_cannot_drive_a_terminal),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
