/* The block table against a plain list, through random changes and copies. */
#include "collector/heap/block_table.h"

#include "tests/unit/support/check.h"

enum {
	COPIES = 3,
	STEPS = 30000,
};

struct pair {
	struct block_table *table;
	block_list model;
};

/* Crowded, so that blocks of all levels overlap and starts repeat. */
static uint64_t random_address(uint64_t *seed)
{
	return (check_random(seed) % 96 * 16) << (check_random(seed) % 4 * 5);
}

static void add(struct pair *pair, struct block block)
{
	struct block gone;
	require(block_table_add(&pair->table, block.start, block.size, block.born, NULL, &gone));
	VEC_FOREACH(old, &pair->model)
		if (old->start == block.start &&
		    block_level(old->size) == block_level(block.size)) {
			assert_true(gone.born == old->born);
			*old = block;
			return;
		}
	assert_int_equal(gone.born, 0);
	require(vec_push(&pair->model, block));
}

static void remove_at(struct pair *pair, uint64_t start, uint64_t born_by)
{
	struct block gone, *expected = NULL;
	require(block_table_remove(&pair->table, start, born_by, &gone));
	VEC_FOREACH(block, &pair->model)
		if (block->start == start && block->born <= born_by &&
		    (!expected || block->size < expected->size))
			expected = block;
	assert_int_equal(gone.born, expected ? expected->born : 0);
	if (expected)
		*expected = pair->model.items[--pair->model.count];
}

static void compare(const struct pair *pair, uint64_t address, uint64_t length, uint64_t born_by)
{
	uint64_t youngest = 0;
	size_t overlapping = 0;
	VEC_FOREACH(block, &pair->model) {
		if (block_holds(block, address) && block->born <= born_by && block->born > youngest)
			youngest = block->born;
		overlapping +=
			block->start < address + length && block->start + block->size > address;
	}
	const struct block *found = block_table_find(pair->table, address, born_by);
	assert_int_equal(found ? found->born : 0, youngest);
	AUTO_VEC block_list listed = { 0 };
	require(block_table_list(pair->table, address, address + length, &listed));
	assert_int_equal(listed.count, overlapping);
}

static void copy(struct pair *to, const struct pair *from)
{
	block_table_release(to->table);
	to->table = block_table_share(from->table);
	to->model.count = 0;
	VEC_FOREACH(block, &from->model)
		require(vec_push(&to->model, *block));
}

TEST(agrees_with_a_list)
{
	struct pair pairs[COPIES] = { 0 };
	uint64_t seed = 1;
	for (uint64_t time = 1; time < STEPS; time++) {
		struct pair *pair = &pairs[check_random(&seed) % COPIES];
		uint64_t choice = check_random(&seed) % 100, address = random_address(&seed);
		uint64_t size = check_random(&seed) % (UINT64_C(4) << check_random(&seed) % 24);
		uint64_t earlier = time - check_random(&seed) % time / 4;
		if (choice < 35)
			add(pair, (struct block){ address, time, NULL, size });
		else if (choice < 99)
			remove_at(pair, address, earlier);
		else if (pair != pairs)
			copy(pair, pair - 1);
		compare(pair, random_address(&seed) + size % 2000, size + 1, earlier);
	}
	for (int i = 0; i < COPIES; i++) {
		block_table_release(pairs[i].table);
		vec_free(&pairs[i].model);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(agrees_with_a_list) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
