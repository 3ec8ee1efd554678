/* Where the registers of a kernel's copy point, when the kernel's code cannot be read. */
#include "base/arch/abi.h"
#include "base/number.h"
#include "collector/recover/kernel_access.h"
#include "tests/unit/support/check.h"

enum {
	SMAP_OPEN = 1 << 18,
	PLACE = 0x400000,
};
static const uint64_t KERNEL = UINT64_C(0xffff888000000100);

/* The address given to a sample that copies from PLACE, with `left` in rcx. */
static uint64_t read_from(const char *function, uint64_t left)
{
	uint64_t registers[] = { [SAMPLED_IP] = KERNEL, [SAMPLED_FLAGS] = SMAP_OPEN };
	registers[x86_sampled_number(X86_RCX)] = left;
	registers[x86_sampled_number(X86_RSI)] = PLACE;
	registers[x86_sampled_number(X86_RDI)] = KERNEL;
	const struct perf_event_attr attr = { .sample_regs_intr = (1 << COUNT_OF(registers)) - 1 };
	const struct sample sample = { .ip = KERNEL,
				       .interrupt_abi = PERF_SAMPLE_REGS_ABI_64,
				       .interrupt_regs = registers };
	const struct sampled_code code = { .kernel_function = function };
	struct decoded_sample decoded = { .attr = &attr };
	assert_ok(kernel_access_recover(NULL, NULL, &sample, &code, &decoded));
	return decoded.addr;
}

TEST(a_copy_under_way_is_at_its_place)
{
	assert_int_equal(read_from("copy_user_generic_string", 512), PLACE);
}

TEST(a_finished_copy_is_at_its_last_byte)
{
	assert_int_equal(read_from("_copy_from_iter", 0), PLACE - 1);
}

TEST(a_copy_that_may_not_have_begun_has_no_address)
{
	assert_int_equal(read_from("copy_user_generic_string", 0), 0);
	assert_int_equal(read_from(NULL, 0), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_copy_under_way_is_at_its_place),
		cmocka_unit_test(a_finished_copy_is_at_its_last_byte),
		cmocka_unit_test(a_copy_that_may_not_have_begun_has_no_address),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
