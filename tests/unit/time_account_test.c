/* How the timer's samples and the kernel's books add up to the whole CPU time. */
#include "collector/pipeline/time_account.h"
#include "collector/source/kinds/kinds.h"
#include "tests/unit/support/check.h"

static const struct known_event timer = { .event.source = &source_timer };

static void add(struct time_account *account, enum cpu_mode mode, enum time_part part, uint64_t ns)
{
	time_account_add(account, &timer,
			 &(struct decoded_sample){ .mode = mode, .part = part, .period = ns });
}

static void only_samples_in_kernel_mode_are_in_the_books_too(void **state)
{
	(void)state;
	struct time_account account = { .meter = { .own = { .user_ns = 100, .kernel_ns = 600 },
						   .works = true } };
	add(&account, MODE_USER, PART_COMPUTE, 100);
	add(&account, MODE_USER, PART_KERNEL, 300);
	assert_int_equal(time_account_cpu_ns(&account), 1000);
	add(&account, MODE_KERNEL, PART_KERNEL, 550);
	assert_int_equal(time_account_cpu_ns(&account), 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_samples_in_kernel_mode_are_in_the_books_too),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
