/* The block table against a plain list, through random changes and copies. */
#include "collector/heap/block_table.h"

#include "tests/unit/support/check.h"

enum {
	COPIES = 4,
	STEPS = 30000,
	INHERITED = 200000,
	FORKS = 100,
};

static struct node_pool pool;

struct pair {
	struct block_table table;
	block_list model;
	uint64_t born; /* older blocks were inherited */
};

/* Crowded, so that blocks of all levels overlap and starts repeat. */
static uint64_t random_address(uint64_t *seed)
{
	return (check_random(seed) % 96 * 8) << (check_random(seed) % 6 * 5);
}

static void add(struct pair *pair, struct block block)
{
	struct block gone;
	require(block_table_add(&pair->table, &block, &gone));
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
	assert_int_equal(block_table_find(&pair->table, address, born_by).born, youngest);
	AUTO_VEC block_list listed = { 0 };
	require(block_table_list(&pair->table, 0, address, address + length, &listed));
	assert_int_equal(listed.count, overlapping);
}

struct tally {
	uint64_t born, visited, own;
};

static bool count_block(void *context, const struct block *block)
{
	struct tally *tally = context;
	tally->visited++;
	tally->own += block->born >= tally->born && block->size;
	return true;
}

static struct tally count_changed(const struct block_table *table, uint64_t born)
{
	struct tally tally = { born };
	block_table_search(table, 0,
			   &(struct block_search){ 0, UINT64_MAX, true, count_block, &tally });
	return tally;
}

/* Ends one process, whose own blocks must all be found, and forks another in its place. */
static void copy(struct pair *to, struct pair *from, uint64_t time)
{
	size_t own = 0;
	VEC_FOREACH(block, &to->model)
		own += block->born >= to->born && block->size;
	assert_int_equal(count_changed(&to->table, to->born).own, own);
	block_table_clear(&to->table);
	to->table = block_table_share(&from->table);
	to->born = time;
	to->model.count = 0;
	VEC_FOREACH(block, &from->model)
		require(vec_push(&to->model, *block));
}

TEST(agrees_with_a_list)
{
	struct pair pairs[COPIES] = { 0 };
	for (int i = 0; i < COPIES; i++)
		pairs[i].table = block_table_empty(&pool);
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
		else
			copy(pair, &pairs[(pair - pairs + 1 + size % (COPIES - 1)) % COPIES], time);
		compare(pair, random_address(&seed) + size % 2000, size + 1, earlier);
	}
	for (int i = 0; i < COPIES; i++) {
		block_table_clear(&pairs[i].table);
		vec_free(&pairs[i].model);
	}
}

TEST(holds_a_block_at_every_address_of_a_stretch)
{
	struct block_table table = block_table_empty(&pool);
	struct block gone;
	for (uint64_t step = 1; step <= SMALL_ALIGNMENT; step *= SMALL_ALIGNMENT) {
		for (uint64_t at = 0; at < 5000; at += step)
			require(block_table_add(&table, &(struct block){ at, at + 1, NULL, step },
						&gone));
		for (uint64_t at = 0; at < 5000; at += step) {
			struct block found = block_table_find(&table, at + step - 1, UINT64_MAX);
			assert_true(found.start == at && found.size == step && !found.sampled);
			block_table_mark_sampled(&table, &found);
			require(block_table_remove(&table, at, UINT64_MAX, &gone));
			assert_true(gone.born == at + 1 && gone.sampled);
		}
		assert_int_equal(pool.used_bytes, 0);
	}
}

static void add_nth(struct block_table *table, uint64_t number, uint64_t size, uint64_t born)
{
	struct block gone;
	require(block_table_add(table, &(struct block){ number * size, born, NULL, size }, &gone));
}

static void fork_many(uint64_t size, bool in_a_chain)
{
	static struct block_table tables[FORKS + 1];
	tables[0] = block_table_empty(&pool);
	for (uint64_t i = 0; i < INHERITED; i++)
		add_nth(tables, i, size, 1);
	size_t one_bytes = pool.used_bytes;
	for (uint64_t i = 1; i <= FORKS; i++) {
		struct block_table *parent = &tables[in_a_chain ? i - 1 : 0];
		struct block gone;
		tables[i] = block_table_share(parent);
		add_nth(parent, INHERITED + i, size, 1);
		require(block_table_remove(&tables[i], i * 1000 * size, 1, &gone) && gone.born);
		add_nth(&tables[i], i * 1000 + 1, size, 2);
	}
	assert_true(pool.used_bytes <= one_bytes + one_bytes / 2);
	for (uint64_t i = 0; i <= FORKS; i++) {
		assert_int_equal(block_table_find(&tables[i], 1000 * size, 2).born,
				 i != 1 && !(i && in_a_chain));
		struct tally changed = count_changed(&tables[i], 2);
		assert_true(!i || (changed.own == 1 && changed.visited <= 200));
		block_table_clear(&tables[i]);
	}
	assert_int_equal(pool.used_bytes, 0);
	node_pool_clear(&pool);
}

TEST(forks_cost_what_they_change)
{
	fork_many(32, false);
	fork_many(32, true);
	fork_many(2048, false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_a_list),
		cmocka_unit_test(holds_a_block_at_every_address_of_a_stretch),
		cmocka_unit_test(forks_cost_what_they_change),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
