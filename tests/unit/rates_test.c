/* Runs plans through the model of what counters deliver, beside what `perf mem` would get. */
#include "base/clock.h"
#include "base/number.h"
#include "tests/unit/support/counter_model.h"
#include "tests/unit/support/plans.h"

#define RUN_NS (NS_PER_SECOND / 2)

/* Events a second in one thread. The loads are those that PEBS counts at an ldlat of 30.
 * No capture counts ops, so those are estimates. */
static const struct program {
	const char *name;
	uint64_t loads_hz, stores_hz, ops_hz;
} programs[] = {
	/* Loads and stores as in the Coffee Lake capture of false sharing, and of its fix. */
	{ "contended", 110000, 160000000, 500000000 },
	{ "cache-resident", 250, 1350000000, 6000000000 },
	/* As in the Broadwell capture, whose loads mostly hit.  */
	{ "parser", 615000, 253000000, 3000000000 },
	/* An estimate: a chase, with three ops for each miss of 100 ns. */
	{ "DRAM-bound", 3000000, 1000, 30000000 },
};

static uint64_t events_hz(const struct program *program, const struct event *event)
{
	return event->op == OP_LOAD    ? program->loads_hz
	       : event->op == OP_STORE ? program->stores_hz
				       : program->ops_hz;
}

static struct perf_event_attr at_hz(struct perf_event_attr attr, uint64_t hz)
{
	attr.freq = 1;
	attr.sample_freq = hz;
	return attr;
}

static struct perf_event_attr at_period(uint64_t period)
{
	return (struct perf_event_attr){ .sample_period = period,
					 .sample_type = PERF_SAMPLE_TIME,
					 .precise_ip = 2 };
}

/* The figures are the sums of each capture's threads. */
TEST(the_model_gives_what_real_machines_gave)
{
	static const struct {
		const struct model *model;
		uint64_t frequency_hz, events, duration_ms, threads, samples;
	} real[] = {
		{ &broadwell, 4000, 198963, 324, 1, 1180 },
		{ &broadwell, 4000, 81976970, 324, 1, 1257 },
		{ &coffee_lake, 30000, 38168, 345, 5, 3493 },
		{ &coffee_lake, 30000, 60081479, 345, 5, 8710 },
		{ &coffee_lake, 30000, 51829312, 38, 5, 1205 },
	};
	for (size_t i = 0; i < COUNT_OF(real); i++) {
		struct perf_event_attr attr = at_hz(at_period(0), real[i].frequency_hz);
		struct model_counter counter = counter_run(
			real[i].model, &attr, real[i].events * 1000 / real[i].duration_ms,
			real[i].duration_ms * NS_PER_MS / real[i].threads);
		print_message("%lu samples where the machine gave %lu\n",
			      counter.samples * real[i].threads, real[i].samples);
		assert_in_range(counter.samples * real[i].threads, real[i].samples * 3 / 4,
				real[i].samples * 5 / 4);
	}
}

TEST(the_model_shows_the_faults_of_fixed_periods)
{
	struct perf_event_attr attr = at_period(503);
	struct model_counter counter = counter_run(&skylake, &attr, 110000, 2 * NS_PER_SECOND);
	assert_in_range(counter.samples, 430, 445);
	assert_true(counter.longest_wait_ns > NS_PER_SECOND);
	/* Only one record in a batch meets the throttle. */
	attr = at_period(21);
	assert_true(counter_run(&skylake, &attr, 160000000, RUN_NS).samples > 3000000);
	attr.use_clockid = 1;
	counter = counter_run(&skylake, &attr, 160000000, RUN_NS);
	assert_true(counter.samples <= 50100 && counter.throttles >= 500);
}

/* With every CPU of the host running the program. */
static void check_defaults(const struct model *model, const struct program *program)
{
	uint64_t samples = 0;
	VEC_FOREACH(event, &plan.events) {
		if (event->role != EVENT_SAMPLES)
			continue;
		uint64_t hz = events_hz(program, event);
		struct perf_event_attr perfs = at_hz(event->attr, 4000);
		struct model_counter ours = counter_run(model, &event->attr, hz, RUN_NS);
		uint64_t theirs = counter_run(model, &perfs, hz, RUN_NS).samples;
		samples += ours.samples * (uint64_t)id_set_count(&event->cpus);
		assert_true(ours.throttles == 0 && ours.longest_wait_ns == 0);
		/* The short periods of the start count for no more than they stand for. */
		assert_in_range(ours.period_sum, ours.events * 98 / 100, ours.events * 102 / 100);
		if (event->op == OP_STORE)
			continue;
		print_message("%s, %d CPUs, %s: %lu samples, perf %lu\n", event->name, model->cpus,
			      program->name, ours.samples, theirs);
		assert_true(2 * ours.samples >= theirs);
	}
	/* The start of each thread is a burst of some samples more. */
	assert_in_range(samples * NS_PER_SECOND / RUN_NS, 1, COLLECTOR_BUDGET_HZ * 105 / 100);
}

TEST(defaults_give_half_of_perfs_loads_within_the_budget)
{
	const struct model *models[] = { &skylake, &granite_rapids, &zen4_linux_6_12 };
	for (size_t i = 0; i < 2 * COUNT_OF(models); i++) {
		struct model model = *models[i / 2];
		model.cpus = i % 2 ? 256 : 8;
		model_boot(model);
		assert_ok(BUILD(.source = NULL));
		assert_true(plan.source->hardware);
		for (size_t p = 0; p < COUNT_OF(programs); p++)
			check_defaults(&model, &programs[p]);
	}
}

static void assert_hz(uint32_t type, uint64_t config, uint64_t hz)
{
	const struct perf_event_attr *attr = &planned(type, config)->attr;
	assert_true(attr->freq && attr->sample_type & PERF_SAMPLE_PERIOD);
	assert_int_equal(attr->sample_freq, hz);
}

TEST(the_rate_follows_the_cpus_that_the_program_may_use)
{
	struct model model = granite_rapids;
	model.cpus = 1024;
	model_boot(model);
	static const struct {
		const char *cpus;
		uint64_t loads_hz, stores_hz;
	} cases[] = { { "0-7", 4000, 4000 },
		      { "0-127", 4000, 2250 },
		      { "0-255,4000-4999", 2125, 1000 },
		      { "", 1000, 1000 } };
	struct plan_request request = { 0 };
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_ok(id_set_parse(&request.target_cpus, cases[i].cpus));
		assert_ok(plans_build(request));
		assert_hz(PERF_TYPE_RAW, 0x01cd, cases[i].loads_hz);
		assert_hz(PERF_TYPE_RAW, 0x02cd, cases[i].stores_hz);
	}

	/* Here every CPU delivers samples, whoever runs on it. */
	model = zen3_linux_6_1;
	model.cpus = 400;
	model_boot(model);
	assert_ok(id_set_parse(&request.target_cpus, "0-7"));
	assert_ok(plans_build(request));
	assert_hz(MODEL_IBS_TYPE, 1 << 19, 2000);

	model = skylake;
	model.max_sample_rate_hz = 3000;
	model_boot(model);
	assert_ok(BUILD(.source = NULL));
	assert_hz(PERF_TYPE_RAW, 0x01cd, 3000);
}

TEST(stores_never_get_the_period_of_the_loads)
{
	const struct plan_request requests[] = {
		{ .period = 21 },
		{ EVENTS("cpu/mem-loads/pp,cpu/mem-stores/pp"), .period = 21 },
		{ EVENTS("cpu/mem-stores/pp", "cpu/mem-loads/pp"), .period = 21 },
	};
	model_boot(skylake);
	for (size_t i = 0; i < COUNT_OF(requests); i++) {
		assert_ok(plans_build(requests[i]));
		const struct perf_event_attr *loads = &planned(PERF_TYPE_RAW, 0x01cd)->attr;
		assert_true(!loads->freq && loads->sample_period == 21);
		assert_int_equal(counter_run(&skylake, loads, 110000, RUN_NS).longest_wait_ns, 0);
		assert_hz(PERF_TYPE_RAW, 0x82d0, 4000);
	}
	/* A period that can only be meant for them is theirs. */
	assert_ok(BUILD(EVENTS("cpu/mem-stores/pp"), .period = 100003));
	assert_int_equal(planned(PERF_TYPE_RAW, 0x82d0)->attr.sample_period, 100003);
	assert_ok(BUILD(EVENTS("cpu/mem-loads/pp,cpu/mem-stores,period=50021/pp"), .period = 21));
	assert_int_equal(planned(PERF_TYPE_RAW, 0x82d0)->attr.sample_period, 50021);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_model_gives_what_real_machines_gave),
		cmocka_unit_test(the_model_shows_the_faults_of_fixed_periods),
		cmocka_unit_test(defaults_give_half_of_perfs_loads_within_the_budget),
		cmocka_unit_test(the_rate_follows_the_cpus_that_the_program_may_use),
		cmocka_unit_test(stores_never_get_the_period_of_the_loads),
	};
	return cmocka_run_group_tests(tests, NULL, plans_clear);
}
