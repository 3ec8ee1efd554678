#include "collector/source/levels/ibs_registers.h"
#include "tests/unit/support/plans.h"

enum {
	COUNT_OPS = 1 << 19,
	L3_MISS_ONLY = 1 << 16,
};

static const struct perf_event_attr *ibs(uint64_t config)
{
	assert_ptr_equal(plan.source, &source_ibs);
	return &planned(MODEL_IBS_TYPE, config)->attr;
}

static void boot_unprivileged(struct model model, int paranoid)
{
	model.root = false;
	model.paranoid = paranoid;
	model_boot(model);
}

TEST(linux_5_15_needs_the_raw_registers)
{
	model_boot(zen2_linux_5_15);
	assert_ok(BUILD(.source = "ibs"));
	assert_true(plan.cpu_wide_only && ibs(COUNT_OPS)->sample_type & PERF_SAMPLE_RAW);
}

TEST(linux_6_1_samples_whole_cpus)
{
	boot_unprivileged(zen3_linux_6_1, 0);
	assert_ok(BUILD(.first_touch = true));
	const struct perf_event_attr *attr = ibs(COUNT_OPS);
	assert_true(plan.cpu_wide_only && noted("only for whole CPUs"));
	assert_false(attr->exclude_kernel || attr->sample_type & PERF_SAMPLE_RAW);
	assert_true(plan.events.items[0].quirks & IBS_ERRATUM_1293);

	boot_unprivileged(zen3_linux_6_1, 1);
	assert_fails(BUILD(.source = "ibs"), "sysctl kernel.perf_event_paranoid=0");
	assert_ok(BUILD(.source = "auto"));
	assert_true(plan.source == &source_timer && !plan.cpu_wide_only);
	assert_false(noted("only for whole CPUs"));
	boot_unprivileged(zen3_linux_6_1, 2);
	assert_fails(BUILD(.source = "ibs"), "before Linux 6.2, IBS needs level 0");
}

TEST(linux_6_12_samples_a_task_with_its_kernel_mode)
{
	boot_unprivileged(zen4_linux_6_12, 1);
	assert_ok(BUILD(.call_chains = true));
	assert_false(plan.cpu_wide_only || ibs(COUNT_OPS)->exclude_kernel);
	assert_true(ibs(COUNT_OPS)->sample_type & PERF_SAMPLE_PHYS_ADDR);
	assert_true(noted("samples include kernel mode"));
	assert_string_equal(plan.events.items[0].weight_kind, "miss latency");

	boot_unprivileged(zen4_linux_6_12, 2);
	assert_ok(BUILD(.source = NULL));
	assert_ptr_equal(plan.source, &source_timer);
	assert_non_null(strstr(plan.reason, "IBS is unusable: kernel.perf_event_paranoid is 2"));
	assert_true(noted("sysctl kernel.perf_event_paranoid=1"));
}

TEST(later_kernels_filter_user_mode)
{
	boot_unprivileged(zen5_linux_6_15, 2);
	assert_ok(BUILD(.source = NULL));
	assert_true(ibs(COUNT_OPS)->exclude_kernel && ibs(COUNT_OPS)->config2 == 1);

	struct model newest = zen5_linux_6_15;
	newest.version = LINUX(7, 1);
	boot_unprivileged(newest, 2);
	assert_ok(BUILD(.source = NULL));
	assert_true(ibs(COUNT_OPS)->exclude_kernel && ibs(COUNT_OPS)->config2 == 0);
}

TEST(periods_follow_the_rules)
{
	model_boot(zen4_linux_6_12);
	assert_ok(BUILD(.period = 1000));
	assert_true(ibs(COUNT_OPS)->sample_period == 992 && noted("using 992, not 1000"));
	assert_ok(BUILD(.frequency_hz = 999));
	assert_true(ibs(COUNT_OPS)->freq && ibs(COUNT_OPS)->sample_freq == 999);
	assert_true(ibs(COUNT_OPS)->sample_type & PERF_SAMPLE_PERIOD);
	model_boot(zen5_linux_6_15);
	assert_ok(BUILD(.period = 1));
	assert_int_equal(ibs(COUNT_OPS)->sample_period, 144);
}

TEST(filters_need_their_generation)
{
	model_boot(zen5_linux_6_15);
	assert_ok(BUILD(.ldlat_cycles = 256));
	assert_true(ibs(COUNT_OPS)->config1 == 256 && noted("only slow loads"));
	assert_ok(BUILD(.ldlat_cycles = 30));
	assert_true(ibs(COUNT_OPS)->config1 == 0 && noted("no threshold below 128"));
	assert_ok(BUILD(.ldlat_cycles = 9000));
	assert_int_equal(ibs(COUNT_OPS)->config1, 2048);
	assert_fails(BUILD(EVENTS("ibs_op/ldlat=64/")), "from 128 to 2048");

	model_boot(zen4_linux_6_12);
	assert_ok(BUILD(.ldlat_cycles = 256));
	assert_true(ibs(COUNT_OPS)->config1 == 0 && noted("--ldlat is ignored"));
	assert_ok(BUILD(EVENTS("ibs_op/cnt_ctl=1,l3missonly/")));
	assert_true(ibs(COUNT_OPS | L3_MISS_ONLY) && noted("ops that miss L3"));
	model_boot(zen3_linux_6_1);
	assert_fails(BUILD(EVENTS("ibs_op/l3missonly=1/")), "no event or term 'l3missonly'");
}

TEST(precise_core_events_are_ibs)
{
	model_boot(zen5_linux_6_15);
	assert_ok(BUILD(EVENTS("ibs_op//pp")));
	assert_int_equal(ibs(0)->precise_ip, 0);
	assert_ok(BUILD(EVENTS("cycles:P")));
	assert_int_equal(ibs(0)->precise_ip, 0);
	assert_ok(BUILD(EVENTS("r0c1:p")));
	assert_int_equal(ibs(COUNT_OPS)->precise_ip, 0);
	assert_fails(BUILD(EVENTS("ibs_op")), "ibs_op//");
	assert_fails(BUILD(.source = "pebs"), "PEBS is Intel's: use --source ibs");
	assert_fails(BUILD(EVENTS("cpu/mem-loads/pp")), "mem-loads");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(linux_5_15_needs_the_raw_registers),
		cmocka_unit_test(linux_6_1_samples_whole_cpus),
		cmocka_unit_test(linux_6_12_samples_a_task_with_its_kernel_mode),
		cmocka_unit_test(later_kernels_filter_user_mode),
		cmocka_unit_test(periods_follow_the_rules),
		cmocka_unit_test(filters_need_their_generation),
		cmocka_unit_test(precise_core_events_are_ibs),
	};
	return cmocka_run_group_tests(tests, NULL, plans_clear);
}
