/* What does not depend on the vendor: software sources, event strings and obstacles. */
#include <linux/hw_breakpoint.h>

#include "base/number.h"
#include "tests/unit/support/plans.h"

#define SOFTWARE PERF_TYPE_SOFTWARE

static const struct model cloud = {
	.cpuid = "GenuineIntel,6,106,6",
	.version = LINUX(6, 1),
	.paranoid = 2,
	.guest = true,
};

TEST(without_a_pmu_auto_is_the_timer)
{
	model_boot(cloud);
	assert_ok(BUILD(.source = NULL));
	assert_string_equal(plan.reason, "no PEBS or IBS here");
	const struct perf_event_attr *timer = &planned(SOFTWARE, PERF_COUNT_SW_CPU_CLOCK)->attr;
	assert_true(!timer->freq && timer->sample_period == 1000000 && timer->exclude_kernel);
	assert_int_equal(timer->sample_regs_user, 0xff03ff);
	assert_false(noted(""));
	assert_fails(BUILD(.source = "pebs"), "virtual machine has no PMU");
	assert_fails(BUILD(EVENTS("r82d0:pp")), "virtual machine has no PMU");
	assert_fails(BUILD(.source = "ibs"), "IBS is AMD's");
	assert_fails(BUILD(.source = "spe"), "unknown source 'spe'");
}

TEST(rates_stay_within_what_the_kernel_allows)
{
	struct model model = cloud;
	model.max_sample_rate_hz = 500;
	model_boot(model);
	assert_ok(BUILD(.source = "timer"));
	assert_true(plan.events.items[0].attr.sample_period == 2000000 && !noted("") &&
		    !plan.reason);
	assert_ok(BUILD(.source = "faults", .frequency_hz = 4000));
	assert_true(plan.events.items[0].attr.sample_freq == 500 && noted("max_sample_rate"));
	assert_ok(BUILD(.source = "timer", .period = 1));
	assert_true(plan.events.items[0].attr.sample_period == 10000 && noted("nanoseconds"));
}

TEST(first_touches_are_every_fault_and_never_doubled)
{
	model_boot(cloud);
	assert_ok(BUILD(.frequency_hz = 99, .first_touch = true));
	const struct event *touches = planned(SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN);
	assert_int_equal(touches->role, EVENT_FIRST_TOUCH);
	assert_true(!touches->attr.freq && touches->attr.sample_period == 1);
	assert_ok(BUILD(.source = "faults", .period = 5, .first_touch = true));
	const struct event *faults = planned(SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN);
	assert_int_equal(faults->role, EVENT_SAMPLES);
	assert_false(faults->attr.sample_type & PERF_SAMPLE_PERIOD);
}

TEST(breakpoints_cover_exactly_the_bytes_or_say_so)
{
	model_boot(cloud);
	assert_fails(BUILD(.source = "watch"), "--watch SYMBOL");
	assert_fails(BUILD(.source = "timer", .watch = true), "a source of its own");
	assert_ok(BUILD(.watch = true));
	for (uint64_t start = 0x1000; start < 0x1008; start++) {
		for (uint64_t size = 1; size <= 40; size++) {
			CLEANUP(notes_clear) struct notes notes = { 0 };
			plan.events.count = 0;
			assert_ok(plan_add_watch(&plan, start, size, size % 2, &notes));
			assert_in_range(plan.events.count, 1, 4);
			uint64_t end = start;
			VEC_FOREACH(event, &plan.events) {
				assert_true(event->attr.bp_addr == end &&
					    end % event->attr.bp_len == 0);
				assert_int_equal(event->attr.bp_type,
						 size % 2 ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W);
				end += event->attr.bp_len;
			}
			assert_true(end <= start + size);
			assert_int_equal(notes.lines.count, end < start + size);
		}
	}
}

TEST(events_take_perf_spellings)
{
	model_boot(skylake);
	assert_ok(BUILD(EVENTS("cpu/event=0xd0,umask=0x82/pp,cpu/mem-loads,ldlat=64,period=4001/P",
			       "r81d0:ppp", "cpu/config=0x20d1,freq=100,name=l3_misses/:upk",
			       "page-faults/period=7/u"),
			.period = 100003));
	const struct event *stores = planned(4, 0x82d0), *loads = planned(4, 0x01cd),
			   *misses = planned(4, 0x20d1);
	assert_string_equal(stores->name, "cpu/event=0xd0,umask=0x82/pp");
	assert_true(stores->op == OP_STORE && stores->attr.freq);
	assert_null(stores->weight_kind);
	assert_true(loads->attr.config1 == 64 && loads->attr.sample_period == 4001);
	assert_int_equal(planned(4, 0x81d0)->attr.precise_ip, 3);
	assert_int_equal(planned(4, 0x81d0)->attr.sample_period, 100003);
	assert_string_equal(misses->name, "l3_misses");
	assert_true(misses->op == OP_LOAD && misses->attr.freq && !misses->attr.exclude_kernel);
	assert_int_equal(planned(SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS)->attr.sample_period, 7);
	assert_ptr_equal(plan.source, &source_pebs);
	assert_ok(BUILD(EVENTS("mem-stores:p")));
	assert_int_equal(planned(4, 0x82d0)->attr.precise_ip, 1);
	assert_fails(BUILD(EVENTS("cpu-clock"), .source = "pebs"), "belongs to source timer");
}

TEST(bad_events_name_their_fault)
{
	static const char *const cases[][2] = {
		{ "", "expected a name" },
		{ "cpu/mem-loads", "closing '/'" },
		{ "cpu/", "closing '/'" },
		{ "cpu/mem-loads/,", "expected a name at the end" },
		{ "{r1cd:pp", "',' or '}'" },
		{ "cpu/event=0x1cd/pp", "event=461 is too large" },
		{ "cpu/event=zz/", "'event' is not a number" },
		{ "cpu/event=99999999999999999999/", "not a number" },
		{ "cpu/mem-lods/pp", "no event or term 'mem-lods'" },
		{ "cpu/../", "expected a name" },
		{ "cpu/mem-loads,period=0/", "at least 1" },
		{ "cpu/mem-loads,period=0x8000000000000000/", "below 2^63" },
		{ "r1cd:pppp", "highest precision" },
		{ "r1cd:z", "unknown modifier 'z'" },
		{ "gpu/event=1/", "no such PMU" },
		{ "cpu_atom/mem-loads/", "no PMU cpu_atom" },
		{ "mem_inst_retired.all_loads", "perf list --details" },
		{ "mem:0x1000:w", "--watch" },
		{ "cycles:pp", "no data addresses" },
		{ "r3c", "no data addresses" },
		{ "cpu-clock/ldlat=3/", "only the terms" },
	};
	model_boot(skylake);
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_fails(BUILD(EVENTS(cases[i][0])), cases[i][1]);
}

TEST(a_damaged_sysfs_is_named_and_auto_goes_on)
{
	model_boot(nehalem);
	model_write("cpu/format/event", "config:7-0");
	assert_fails(BUILD(.source = "pebs"), "format/event is not a format");
	assert_ok(BUILD(.source = NULL));
	assert_true(plan.source == &source_timer && noted("format/event is not a format"));
}

TEST(obstacles_are_told_apart)
{
	struct model model = skylake;
	model.root = false;
	model.paranoid = 3;
	model.cap_perfmon = true;
	model_boot(model);
	assert_fails(BUILD(.source = NULL), "without CAP_SYS_ADMIN: run `sudo sysctl "
					    "kernel.perf_event_paranoid=2`");
	assert_string_equal(plan.obstacle.kind, "paranoid");
	model.seccomp = true;
	model_boot(model);
	assert_fails(BUILD(.source = "faults"), "--cap-add PERFMON");
	assert_string_equal(plan.obstacle.kind, "seccomp");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(without_a_pmu_auto_is_the_timer),
		cmocka_unit_test(rates_stay_within_what_the_kernel_allows),
		cmocka_unit_test(first_touches_are_every_fault_and_never_doubled),
		cmocka_unit_test(breakpoints_cover_exactly_the_bytes_or_say_so),
		cmocka_unit_test(events_take_perf_spellings),
		cmocka_unit_test(bad_events_name_their_fault),
		cmocka_unit_test(a_damaged_sysfs_is_named_and_auto_goes_on),
		cmocka_unit_test(obstacles_are_told_apart),
	};
	return cmocka_run_group_tests(tests, NULL, plans_clear);
}
