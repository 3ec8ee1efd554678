/* Verdicts on patterns of samples that a real scheduler cannot be made to produce at will. */
#include "analyzer/diagnose/sharing/judge.h"
#include "base/clock.h"
#include "tests/unit/support/check.h"

enum {
	SAMPLES = 2000
};

/* What sample `i` is; they come a millisecond apart unless it says otherwise. */
typedef void pattern(struct touch *touch, int i, uint64_t random);

static struct judgement judge_from(uint64_t seed, pattern *make, int count)
{
	static struct touch touches[SAMPLES];
	for (int i = 0; i < count; i++) {
		touches[i] = (struct touch){ .time_ns = i * NS_PER_MS, .width = 8, .writes = true };
		make(&touches[i], i, check_random(&seed) >> 8);
	}
	struct judgement judgement;
	assert_ok(judge_line(touches, count, &judgement));
	return judgement;
}

static struct judgement judge(pattern *make, int count)
{
	return judge_from(1, make, count);
}

#define PATTERN(name)                                                                              \
	static void name(struct touch *touch, int i __attribute__((unused)),                       \
			 uint64_t random __attribute__((unused)))

static void own_slot(struct touch *touch, int thread)
{
	touch->task_id = thread;
	touch->at = 8 * thread;
}

PATTERN(time_slices)
{
	own_slot(touch, i / 24 % 2);
}

PATTERN(long_turns)
{
	own_slot(touch, i / 100 % 2);
}

PATTERN(seldom_sampled_writer)
{
	own_slot(touch, i % 400 == 200);
	touch->writes = touch->task_id;
}

PATTERN(written_once)
{
	own_slot(touch, i ? 1 + (int)(random % 3) : 0);
	touch->writes = !i;
}

TEST(threads_must_use_the_line_in_the_same_stretch_of_time)
{
	assert_int_equal(judge(time_slices, SAMPLES).verdict, VERDICT_FALSE);
	assert_int_equal(judge(seldom_sampled_writer, SAMPLES).verdict, VERDICT_FALSE);
	assert_int_equal(judge(long_turns, SAMPLES).verdict, VERDICT_NONE);
	assert_false(judge(long_turns, SAMPLES).is_suspect);
	assert_int_equal(judge(written_once, SAMPLES).verdict, VERDICT_NONE);
}

PATTERN(small_table)
{
	touch->task_id = (int32_t)(random % 4);
	touch->at = random / 4 % 8 * 8;
}

PATTERN(lock_and_data)
{
	touch->task_id = (int32_t)(random % 2);
	touch->at = i % 500 == 2 * touch->task_id ? 8 : 0;
}

PATTERN(slots_change_hands)
{
	own_slot(touch, (int)(random % 2));
	touch->at ^= i / 500 % 2 * 8;
}

PATTERN(wide_over_narrow)
{
	own_slot(touch, i % 2);
	touch->width = touch->task_id ? 8 : 16;
}

TEST(the_bytes_tell_false_from_true)
{
	assert_int_equal(judge(small_table, SAMPLES).verdict, VERDICT_TRUE);
	assert_int_equal(judge(lock_and_data, SAMPLES).verdict, VERDICT_TRUE);
	assert_int_equal(judge(slots_change_hands, SAMPLES).verdict, VERDICT_FALSE);
	assert_int_equal(judge(wide_over_narrow, SAMPLES).verdict, VERDICT_TRUE);
}

PATTERN(lock_and_counters)
{
	touch->task_id = (int32_t)(random % 5);
	touch->at = random / 5 % 8 ? 48 : 8 * (uint64_t)touch->task_id;
	touch->writes = touch->at == 48 || random / 40 % 3 == 0;
}

TEST(a_few_samples_show_private_bytes_beside_a_lock_and_chance_does_not)
{
	int found = 0, imagined = 0;
	for (int count = 20; count < 420; count++) {
		found += count >= 320 &&
			 judge_from(count, lock_and_counters, count).verdict == VERDICT_BOTH;
		imagined += (judge_from(count, small_table, count).verdict & VERDICT_FALSE) != 0;
	}
	/* Of 100 and of 400 lines. */
	assert_true(found >= 95 && imagined <= 4);
}

PATTERN(reused_block)
{
	own_slot(touch, i % 2);
	touch->region_id = i;
	touch->block_end = 32;
}

PATTERN(short_lived_neighbours)
{
	own_slot(touch, i % 2);
	touch->region_id = i;
	touch->block = touch->at;
	touch->block_end = touch->at + 8;
}

TEST(a_reused_address_is_not_a_neighbour)
{
	assert_int_equal(judge(reused_block, SAMPLES).verdict, VERDICT_NONE);
	assert_int_equal(judge(short_lived_neighbours, SAMPLES).verdict, VERDICT_FALSE);
}

PATTERN(modified_by_someone_unseen)
{
	own_slot(touch, 0);
	touch->writes = false;
	touch->hitm = true;
}

TEST(thin_evidence_is_a_suspicion)
{
	struct judgement few = judge(time_slices, 50),
			 unseen = judge(modified_by_someone_unseen, 9);
	assert_true(!few.verdict && few.is_suspect);
	assert_true(!unseen.verdict && unseen.is_suspect);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(threads_must_use_the_line_in_the_same_stretch_of_time),
		cmocka_unit_test(the_bytes_tell_false_from_true),
		cmocka_unit_test(
			a_few_samples_show_private_bytes_beside_a_lock_and_chance_does_not),
		cmocka_unit_test(a_reused_address_is_not_a_neighbour),
		cmocka_unit_test(thin_evidence_is_a_suspicion),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
