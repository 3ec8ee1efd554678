#include <errno.h>

#include "base/text.h"
#include "collector/doctor/doctor.h"
#include "collector/source/kinds/kinds.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/kernel_model.h"

#define DIAGNOSIS(name, model)                                                                     \
	CLEANUP(diagnosis_clear) struct diagnosis name = { 0 };                                    \
	model_boot(model);                                                                         \
	assert_ok(doctor_examine(&(name)))

static const struct event_finding *find(const struct diagnosis *diagnosis, const char *start)
{
	const struct event_finding *found = NULL;
	VEC_FOREACH(finding, &diagnosis->events)
		if (text_starts_with(finding->event.name, start) ||
		    text_equal(finding->source, start))
			found = finding;
	require(found);
	return found;
}

TEST(each_event_of_a_guest_has_its_own_errno)
{
	struct model model = sapphire_rapids;
	model.guest = true;
	DIAGNOSIS(diagnosis, model);
	assert_string_equal(diagnosis.auto_source, "timer");
	const struct event_finding *loads = find(&diagnosis, "cpu/mem-loads");
	assert_true(!loads->opens && loads->obstacle.code == ENXIO);
	const struct event_finding *stores = find(&diagnosis, "cpu/mem-stores");
	assert_true(stores->opens && stores->probe.samples && stores->highest_precision == 3);
	assert_true(stores->health == HEALTH_UNAVAILABLE && stores->addresses == JUDGEMENT_MISSING);
	assert_string_equal(stores->obstacle.kind, "virtual machine");
	assert_int_equal(find(&diagnosis, "counter")->health, HEALTH_WORKS);
}

TEST(precision_is_what_opens_and_not_what_sysfs_says)
{
	DIAGNOSIS(diagnosis, alder_lake);
	assert_string_equal(diagnosis.auto_source, "pebs");
	assert_int_equal(find(&diagnosis, "cpu_core/mem-loads")->highest_precision, 2);
	assert_int_equal(find(&diagnosis, "cpu_atom/mem-loads")->highest_precision, 3);
	assert_true(find(&diagnosis, "cpu_atom/cpu-cycles")->opens);
}

TEST(ibs_names_the_paranoid_level_that_it_needs)
{
	struct model model = zen3_linux_6_1;
	model.root = false;
	model.paranoid = 1;
	DIAGNOSIS(diagnosis, model);
	const struct obstacle *obstacle = &find(&diagnosis, "ibs")->obstacle;
	assert_true(obstacle->code == EACCES && strstr(obstacle->fix, "perf_event_paranoid=0"));
}

static struct event_finding judged(struct probe_result probe)
{
	struct event_finding finding = { .event.source = &source_pebs, .probe = probe };
	doctor_judge(&(struct cpu_identity){ CPU_INTEL }, &finding);
	return finding;
}

TEST(samples_are_held_against_the_pattern)
{
	const struct probe_result good = {
		.samples = 60,
		.addresses = 60,
		.expected_addresses = 58,
		.stray_addresses = 2,
		.cold_loads = 50,
		.cold_levels = 50,
		.cold_misses = 45,
		.cold_median_cycles = 280,
	};
	struct event_finding finding = judged(good);
	assert_true(finding.health == HEALTH_WORKS && finding.addresses == JUDGEMENT_RIGHT &&
		    finding.latencies == JUDGEMENT_RIGHT && finding.levels == JUDGEMENT_RIGHT);

	struct probe_result bad = good;
	bad.stray_addresses = 30;
	assert_true(judged(bad).addresses == JUDGEMENT_WRONG &&
		    judged(bad).health == HEALTH_LIMITED);
	bad = good;
	bad.cold_median_cycles = 5;
	assert_true(judged(bad).latencies == JUDGEMENT_WRONG &&
		    judged(bad).health == HEALTH_LIMITED);
	bad = good;
	bad.cold_misses = 3;
	assert_true(judged(bad).levels == JUDGEMENT_WRONG && judged(bad).health == HEALTH_LIMITED);
	bad.cold_loads = bad.cold_levels = 3;
	assert_true(judged(bad).levels == JUDGEMENT_NONE && judged(bad).health == HEALTH_WORKS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_event_of_a_guest_has_its_own_errno),
		cmocka_unit_test(precision_is_what_opens_and_not_what_sysfs_says),
		cmocka_unit_test(ibs_names_the_paranoid_level_that_it_needs),
		cmocka_unit_test(samples_are_held_against_the_pattern),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
