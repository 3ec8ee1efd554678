#include <errno.h>
#include <sched.h>

#include "base/number.h"
#include "collector/source/planner.h"
#include "tests/unit/support/plans.h"

#define RAW PERF_TYPE_RAW

static const uint64_t memory_fields =
	PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT;

static void assert_cpus(const struct event *event, const char *expected)
{
	AUTO_FREE char *list = id_set_format(&event->cpus);
	assert_string_equal(list, expected);
}

TEST(every_generation_gets_exact_loads_and_stores_at_perfs_rate)
{
	const struct model *models[] = { &broadwell,  &skylake,	       &sapphire_rapids,
					 &alder_lake, &granite_rapids, &arrow_lake_h };
	for (size_t i = 0; i < COUNT_OF(models); i++) {
		model_boot(*models[i]);
		assert_ok(BUILD(.first_touch = true));
		assert_ptr_equal(plan.source, &source_pebs);
		assert_false(plan.cpu_wide_only || noted(""));
		for (size_t c = 0; c < 3 && models[i]->cores[c].name; c++) {
			const struct model_core *core = &models[i]->cores[c];
			const struct event *loads = planned(core->type, core->loads);
			const struct event *stores = planned(core->type, core->stores);
			assert_cpus(loads, core->cpus ?: "0-7");
			assert_cpus(stores, core->cpus ?: "0-7");
			assert_true(loads->op == OP_LOAD && stores->op == OP_STORE);
			assert_true(loads->attr.config1 == 30 && stores->attr.config1 == 0);
			assert_int_equal(loads->leader >= 0, core->needs_aux);
			assert_int_equal(stores->leader, -1);
		}
		VEC_FOREACH(event, &plan.events) {
			if (event->source != &source_pebs)
				continue;
			assert_int_equal(event->attr.precise_ip, 2);
			assert_int_equal(event->attr.sample_type & memory_fields, memory_fields);
			if (event->role == EVENT_SAMPLES)
				assert_true(event->attr.freq && event->attr.sample_freq == 4000);
		}
	}
}

TEST(nehalem_on_an_old_kernel_has_loads_with_one_weight)
{
	model_boot(nehalem);
	assert_ok(BUILD(.source = "pebs", .period = 1));
	const struct event *loads = planned(RAW, 0x100b);
	assert_int_equal(plan.events.count, 3);
	assert_int_equal(loads->attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE, PERF_SAMPLE_WEIGHT);
	assert_false(loads->attr.read_format & PERF_FORMAT_LOST);
	assert_int_equal(loads->attr.sample_period, 32);
	assert_string_equal(loads->weight_kind, "load latency");
	assert_false(planned(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY)->attr.build_id);
	assert_true(noted("stores are not sampled") && noted("shortest period, 32"));
}

TEST(the_aux_event_leads_the_loads_however_they_are_spelled)
{
	const char *spellings[] = { "cpu/mem-loads/ppp", "r1cd", "cpu/event=0xcd,umask=1/P",
				    "{cpu/mem-loads-aux/,cpu/mem-loads,ldlat=3/}:P" };
	model_boot(sapphire_rapids);
	for (size_t i = 0; i < COUNT_OF(spellings); i++) {
		assert_ok(BUILD(EVENTS(spellings[i])));
		const struct event *loads = planned(RAW, 0x01cd), *aux = planned(RAW, 0x8203);
		assert_ptr_equal(&plan.events.items[loads->leader], aux);
		assert_int_equal(aux->role, EVENT_LEADER);
		assert_true(loads->attr.sample_type & PERF_SAMPLE_DATA_SRC);
		assert_true(loads->attr.precise_ip == 2 && loads->attr.config1 == 3);
		assert_int_equal(noted("precision 2, not 3"), i == 0);
		assert_string_equal(loads->weight_kind, "cache latency");
	}
	assert_ok(BUILD(EVENTS("r81d0:pp")));
	assert_int_equal(plan.events.count, 3);
	assert_fails(BUILD(EVENTS("cpu/mem-loads-aux/")), "only leads a group");

	model_write("cpu/events/mem-loads-aux", NULL);
	assert_ok(BUILD(.source = "pebs"));
	assert_true(noted("no cache level: this CPU needs mem-loads-aux"));
}

TEST(a_cpu_that_nobody_listed_works_from_its_sysfs)
{
	struct model future = granite_rapids;
	future.cpuid = "GenuineIntel,21,7,0";
	future.cores[0].type = 77;
	model_boot(future);
	model_write("cpu/format/umask", "config:8-15,40-47");
	model_write("cpu/events/mem-loads", "event=0xe5,umask=0x1203,ldlat=3\n\x80\x01junk");
	model_write("cpu/events/mem-stores", "event=0xe6,umask=0x1\xff\xfe");
	assert_ok(BUILD(.ldlat_cycles = 100));
	assert_int_equal(planned(77, 0x1200000003e5)->attr.config1, 100);
	assert_int_equal(planned(77, 0x01e6)->op, OP_STORE);
}

TEST(uncovered_cpus_are_listed)
{
	struct model model = alder_lake;
	model.cores[1].loads = model.cores[1].stores = 0;
	model_boot(model);
	assert_ok(BUILD(.source = "pebs"));
	assert_true(noted("no event covers CPUs 4-7"));

	model = alder_lake;
	model.cores[1].max_precise = 0;
	model_boot(model);
	assert_ok(BUILD(.source = "pebs"));
	assert_true(noted("no event covers CPUs 4-7") &&
		    noted("not sampling with cpu_atom/mem-loads"));

	model_boot(alder_lake);
	assert_ok(BUILD(EVENTS("cpu_atom/mem-stores/pp")));
	assert_true(noted("no event covers CPUs 0-3"));
	assert_ok(BUILD(EVENTS("cpu/mem-loads/pp", "r82d0:pp")));
	assert_cpus(planned(10, 0x05d0), "4-7");
	assert_cpus(planned(10, 0x82d0), "4-7");
	assert_cpus(planned(RAW, 0x82d0), "0-3");
	assert_false(noted(""));

	model_write("cpu_atom/cpus", ""); /* every E-core is offline */
	model_write("cpu_core/cpus", "0-3,100");
	assert_ok(BUILD(.source = "pebs"));
	assert_cpus(planned(RAW, 0x01cd), "0-3");
	assert_int_equal(plan.events.count, 5);
}

TEST(an_unprivileged_user_loses_only_physical_addresses)
{
	struct model model = sapphire_rapids;
	model.root = false;
	model_boot(model);
	assert_ok(BUILD(.call_chains = true));
	uint64_t fields = planned(RAW, 0x01cd)->attr.sample_type;
	assert_int_equal(~fields & (memory_fields | PERF_SAMPLE_CALLCHAIN), PERF_SAMPLE_PHYS_ADDR);
	assert_true(noted("perf_event_paranoid is 2, which forbids physical addresses"));
	assert_fails(BUILD(EVENTS("cpu/mem-stores/uk")), "perf_event_paranoid=1");
}

TEST(a_guest_without_addresses_is_found_out)
{
	struct model model = sapphire_rapids;
	model.guest = true;
	model_boot(model);
	assert_ok(BUILD(.source = "auto"));
	assert_true(plan.source == &source_timer && plan.events.count == 2);
	assert_non_null(strstr(plan.reason, "every sample's address is 0"));
	assert_false(noted("mem-loads"));
	assert_fails(BUILD(.source = "pebs"), "hypervisor hides it: use a bare-metal machine");
	assert_ok(BUILD(EVENTS("cpu/mem-stores/pp")));
	assert_true(noted("every sample's address is 0"));
	assert_fails(BUILD(EVENTS("cpu/mem-loads/pp")), "load-latency register");
	assert_int_equal(plan.obstacle.code, ENXIO);
}

TEST(thresholds_are_checked)
{
	model_boot(skylake);
	assert_fails(BUILD(.source = "pebs", .ldlat_cycles = 70000), "at most 65535");
	assert_fails(BUILD(.ldlat_cycles = 70000), "at most 65535");
	assert_ok(BUILD(.ldlat_cycles = 1));
	assert_true(planned(RAW, 0x01cd)->attr.config1 == 3 && noted("lowest ldlat"));
	assert_ok(BUILD(EVENTS("cpu/mem-loads/pp"), .ldlat_cycles = 50));
	assert_int_equal(planned(RAW, 0x01cd)->attr.config1, 50);
	assert_ok(BUILD(EVENTS("cpu/ldlat=64,mem-loads/P"), .ldlat_cycles = 50));
	assert_int_equal(planned(RAW, 0x01cd)->attr.config1, 64);
	assert_ok(BUILD(EVENTS("cpu/mem-stores/pp"), .ldlat_cycles = 50));
	assert_true(noted("--ldlat is ignored"));
}

static void assert_timer_because(const char *reason)
{
	assert_ok(BUILD(.source = NULL));
	assert_ptr_equal(plan.source, &source_timer);
	if (!strstr(plan.reason, reason))
		fail_msg("expected %s, got: %s", reason, plan.reason);
}

/* The probe needs a real CPU of each kind of core. */
TEST(auto_needs_working_loads_on_every_kind_of_core)
{
	cpu_set_t allowed;
	require(sched_getaffinity(0, sizeof(allowed), &allowed) == 0);
	if (!CPU_ISSET(0, &allowed) || !CPU_ISSET(1, &allowed)) {
		print_message("this process may not run on CPUs 0 and 1\n");
		skip();
	}
	struct model whole = alder_lake, model;
	whole.cores[0].cpus = "0,2-3";
	whole.cores[1].cpus = "1,4-7";
	for (int broken = 0; broken < 2; broken++) {
		model = whole;
		model.cores[broken].fault = MODEL_LOADS_SILENT;
		model_boot(model);
		assert_timer_because(broken ? "on CPUs 1,4-7: the events open but deliver no"
					    : "on CPUs 0,2-3: the events open but deliver no");
		assert_ok(BUILD(.source = "pebs"));
		assert_true(noted(broken ? "test of cpu_atom/mem-loads"
					 : "test of cpu_core/mem-loads"));
		model.cores[broken].fault = MODEL_LOADS_WITHOUT_ADDRESS;
		model_boot(model);
		assert_timer_because("address is 0");
	}
	struct plan_request on_big_cores = { 0 };
	id_set_add(&on_big_cores.target_cpus, 0);
	assert_ok(plans_build(on_big_cores));
	assert_ptr_equal(plan.source, &source_pebs);

	model = whole;
	model.cores[1].max_precise = 0;
	model_boot(model);
	assert_timer_because("loads cannot be sampled on CPUs 1,4-7");
	model.cores[1].loads = model.cores[1].stores = 0;
	model_boot(model);
	assert_timer_because("on CPUs 1,4-7: sysfs lists no event");
}

TEST(stores_do_not_vouch_for_loads_and_are_not_needed)
{
	struct model model = sapphire_rapids;
	model.guest = model.guest_has_addresses = true;
	model_boot(model);
	assert_timer_because("load-latency register");

	model = skylake;
	model.cores[0].fault = MODEL_STORES_SILENT;
	model_boot(model);
	assert_ok(BUILD(.source = NULL));
	assert_true(plan.source == &source_pebs && noted("test of cpu/mem-stores/pp"));
}

TEST(the_probe_samples_as_the_recording_will)
{
	model_boot(skylake);
	assert_ok(BUILD(.source = NULL));
	struct perf_event_attr probed = model_last_probed(0x01cd);
	probed.disabled = 0;
	assert_memory_equal(&probed, &planned(RAW, 0x01cd)->attr, sizeof(probed));
}

TEST(copies_take_turns_only_where_one_counter_fits)
{
	static const struct {
		const struct model *model;
		bool loads, stores;
	} cases[] = { { &ivy_bridge, true, true },
		      { &skylake, false, false },
		      { &sapphire_rapids, false, true },
		      { &arrow_lake_h, false, false } };
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct model_core *core = cases[i].model->cores;
		model_boot(*cases[i].model);
		assert_ok(BUILD(.source = "pebs"));
		assert_int_equal(planned(RAW, core->loads)->takes_turns, cases[i].loads);
		assert_int_equal(planned(RAW, core->stores)->takes_turns, cases[i].stores);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_generation_gets_exact_loads_and_stores_at_perfs_rate),
		cmocka_unit_test(nehalem_on_an_old_kernel_has_loads_with_one_weight),
		cmocka_unit_test(the_aux_event_leads_the_loads_however_they_are_spelled),
		cmocka_unit_test(a_cpu_that_nobody_listed_works_from_its_sysfs),
		cmocka_unit_test(uncovered_cpus_are_listed),
		cmocka_unit_test(an_unprivileged_user_loses_only_physical_addresses),
		cmocka_unit_test(a_guest_without_addresses_is_found_out),
		cmocka_unit_test(thresholds_are_checked),
		cmocka_unit_test(auto_needs_working_loads_on_every_kind_of_core),
		cmocka_unit_test(stores_do_not_vouch_for_loads_and_are_not_needed),
		cmocka_unit_test(the_probe_samples_as_the_recording_will),
		cmocka_unit_test(copies_take_turns_only_where_one_counter_fits),
	};
	return cmocka_run_group_tests(tests, NULL, plans_clear);
}
