/* Sample fields as each driver writes them, built from the drivers' tables. */
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "collector/source/kinds/kinds.h"
#include "collector/source/levels/ibs_registers.h"
#include "tests/unit/support/check.h"

#define LOAD PERF_MEM_S(OP, LOAD)
#define HIT (LOAD | PERF_MEM_S(LVL, HIT))
#define FLAG(level) PERF_MEM_S(LVL, level)
#define NUMBER(level) PERF_MEM_S(LVLNUM, level)
#define REMOTE PERF_MEM_S(REMOTE, REMOTE)
#define HOPS(number) ((uint64_t)(number) << 43)
#define REGION(number) ((uint64_t)(number) << 46)
#define BIT(number) (UINT64_C(1) << (number))

static struct decoded_sample decode(const struct event *event, struct sample sample)
{
	struct decoded_sample decoded;
	event_decode(event, &(struct perf_record){ PERF_RECORD_SAMPLE, .sample = sample },
		     &decoded);
	return decoded;
}

static struct decoded_sample of_data_src(const struct source *source, uint64_t data_src)
{
	struct event event = { .source = source, .attr.sample_type = PERF_SAMPLE_DATA_SRC };
	return decode(&event, (struct sample){ .data_src = data_src });
}

static void assert_level(enum memory_level level, const char *expected)
{
	assert_string_equal(memory_level_name(level) ?: "unknown", expected ?: "unknown");
}

TEST(one_level_comes_from_both_encodings)
{
	static const struct {
		const struct source *source;
		uint64_t data_src;
		const char *level;
	} cases[] = {
		{ &source_pebs, 0, NULL },
		{ &source_pebs, 0x1e05080021, NULL },
		{ &source_pebs, 0x10668080082, "L3 miss" },
		{ &source_pebs, 0x1e05080184, "L1 miss" },
		{ &source_pebs, HIT | FLAG(REM_RAM1) | NUMBER(L3) | REMOTE, "remote RAM" },
		{ &source_pebs, HIT | FLAG(REM_RAM2), "remote RAM" },
		{ &source_pebs, HIT | NUMBER(RAM) | REMOTE, "remote RAM" },
		{ &source_pebs, HIT | NUMBER(ANY_CACHE) | REMOTE, "remote cache" },
		{ &source_pebs, HIT | FLAG(REM_CCE1) | NUMBER(L3) | REMOTE, "remote cache" },
		{ &source_pebs, HIT | FLAG(REM_CCE1), "remote cache" },
		{ &source_pebs, HIT | NUMBER(L4), "L4" },
		{ &source_pebs, HIT | NUMBER(PMEM) | REMOTE, "remote PMEM" },
		{ &source_pebs, HIT | FLAG(IO) | NUMBER(NA), "I/O" },
		{ &source_pebs, HIT | FLAG(UNC) | NUMBER(NA), "uncached" },
		{ &source_pebs, HIT | NUMBER(RAM) | REMOTE | PERF_MEM_S(SNOOP, HITM),
		  "remote cache" },
		{ &source_pebs, HIT | NUMBER(RAM) | REMOTE | PERF_MEM_S(SNOOPX, FWD),
		  "remote cache" },
		{ &source_pebs, HIT | FLAG(REM_RAM1) | PERF_MEM_S(SNOOP, HIT), "remote RAM" },
		{ &source_pebs, HIT | FLAG(L3) | NUMBER(L3) | REGION(2), "L3" },
		{ &source_pebs, HIT | FLAG(L3) | NUMBER(L3) | REGION(4), "I/O" },
		{ &source_pebs, HIT | FLAG(L3) | NUMBER(L3) | REGION(6), "peer cache" },
		{ &source_pebs, HIT | NUMBER(RAM) | REGION(7), "I/O" },
		{ &source_pebs, HIT | NUMBER(RAM) | REGION(8), "RAM" },
		{ &source_ibs, HIT | FLAG(L3) | FLAG(REM_CCE1), "L3" },
		{ &source_ibs, HIT | FLAG(L3) | FLAG(REM_CCE1) | NUMBER(ANY_CACHE) | HOPS(1),
		  "L3" },
		{ &source_ibs, HIT | FLAG(REM_CCE1), "peer cache" },
		{ &source_ibs, HIT | FLAG(REM_CCE2), "remote cache" },
		{ &source_ibs, HIT | NUMBER(ANY_CACHE) | REMOTE | HOPS(1), "peer cache" },
		{ &source_ibs, HIT | NUMBER(ANY_CACHE) | REMOTE | HOPS(2), "remote cache" },
		{ &source_ibs, HIT | FLAG(REM_RAM1) | NUMBER(RAM) | REMOTE | HOPS(2),
		  "remote RAM" },
		{ &source_ibs, LOAD | UINT64_C(9) << 33 | REMOTE | HOPS(2), "remote CXL" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_level(of_data_src(cases[i].source, cases[i].data_src).level, cases[i].level);
}

TEST(flags_are_unknown_unless_the_hardware_tells)
{
	struct decoded_sample none = of_data_src(&source_pebs, 0x1e05080021);
	assert_true(none.op == OP_UNKNOWN && none.hitm < 0 && none.tlb_miss < 0 && none.locked < 0);
	struct decoded_sample store = of_data_src(&source_pebs, 0x1e05080144);
	assert_true(store.op == OP_STORE && store.hitm < 0 && store.locked < 0);
	struct decoded_sample contended = of_data_src(&source_pebs, 0x1066a800842);
	assert_true(contended.hitm == 1 && contended.locked == 1 && contended.tlb_miss == 0);
	struct decoded_sample walked = of_data_src(&source_pebs, 0x10650100842);
	assert_true(walked.hitm == 0 && walked.locked == 0 && walked.tlb_miss == 1);
}

TEST(amds_hitm_counts_only_beyond_the_local_l3)
{
	const uint64_t hitm = HIT | PERF_MEM_S(SNOOP, HITM);
	assert_int_equal(of_data_src(&source_ibs, hitm | FLAG(L3) | NUMBER(L3)).hitm, -1);
	assert_int_equal(of_data_src(&source_ibs, hitm | FLAG(REM_CCE1)).hitm, 1);
	assert_int_equal(of_data_src(&source_pebs, hitm | FLAG(L3) | NUMBER(L3)).hitm, 1);
}

TEST(an_ip_without_the_mark_is_the_interrupts)
{
	for (int ibs = 0; ibs < 2; ibs++) {
		struct event event = { .source = ibs ? &source_ibs : &source_pebs,
				       .attr.precise_ip = ibs ? 0 : 2 };
		struct perf_record record = { PERF_RECORD_SAMPLE,
					      .sample = { .ip = 1, .addr = 64 } };
		assert_true(decode(&event, record.sample).ip_is_access);
		event.marks_exact_ips = true;
		assert_false(decode(&event, record.sample).ip_is_access);
		struct decoded_sample marked;
		record.misc = PERF_RECORD_MISC_EXACT_IP;
		event_decode(&event, &record, &marked);
		assert_true(marked.ip_is_access);
	}
}

TEST(weights_split_and_the_event_names_the_op)
{
	struct event event = { .source = &source_pebs, .op = OP_STORE };
	event.attr.sample_type = PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC;
	struct sample sample = { .weight = UINT64_C(0x0007012c000000c8), .data_src = HIT };
	struct decoded_sample decoded = decode(&event, sample);
	assert_true(decoded.weight == 200 && decoded.weight2 == 300 && decoded.op == OP_STORE);
}

static struct decoded_sample of_registers(bool zen4, bool erratum, uint64_t data2, uint64_t data3,
					  uint32_t size)
{
	const struct __attribute__((packed)) {
		uint32_t caps;
		uint64_t words[7];
	} raw = { zen4 << 11, { 0, 0x401000, 450 << 16, data2, data3, 0x7000, 0x9000 } };
	struct event event = { .source = &source_ibs, .quirks = erratum ? IBS_ERRATUM_1293 : 0 };
	return decode(&event, (struct sample){ .raw = &raw, .raw_size = size });
}

TEST(ibs_registers_give_the_access)
{
	struct decoded_sample store = of_registers(true, false, 0, 0x31960092, 60);
	assert_true(store.op == OP_STORE && store.width == 32 && !store.weight && !store.level);
	assert_true(store.addr == 0x7000 && store.phys_addr == 0x9000 && !store.not_memory);

	uint64_t slow =
		BIT(0) | BIT(2) | BIT(3) | BIT(7) | BIT(15) | BIT(17) | BIT(20) | 400 * BIT(32);
	struct decoded_sample load = of_registers(true, false, 2, slow, 60);
	assert_true(load.weight == 400 && load.weight2 == 450 && !load.phys_addr);
	assert_true(load.hitm == 1 && load.tlb_miss == 1 && load.locked == 1);
	assert_true(of_registers(false, true, 2, slow, 60).hitm < 0);
	assert_true(of_registers(true, false, 1, slow, 60).hitm < 0);
	struct decoded_sample prefetch = of_registers(true, false, 3, slow | BIT(21), 60);
	assert_true(prefetch.addr && !prefetch.weight && !prefetch.weight2);

	assert_true(of_registers(true, false, 0, BIT(17), 60).not_memory);
	assert_true(of_registers(true, false, 0, BIT(0), 60).not_memory);
	assert_true(of_registers(true, false, 0, slow, 59).not_memory);
}

TEST(ibs_registers_give_the_level)
{
	const uint64_t l1_miss = BIT(0) | BIT(17) | BIT(7), l2_miss = l1_miss | BIT(20);
	const struct {
		bool zen4, erratum;
		uint64_t data2, data3;
		const char *level;
	} cases[] = {
		{ true, false, 3, BIT(0), "L1" },
		{ true, false, 3, l1_miss, "L2" },
		{ true, false, 3, l2_miss | BIT(14), "uncached" },
		{ true, false, 1, l2_miss, "L3" },
		{ true, false, 2, l2_miss, "peer cache" },
		{ true, false, 3, l2_miss, "RAM" },
		{ true, false, 3 | BIT(4), l2_miss, "remote RAM" },
		{ true, false, 5, l2_miss, "remote cache" },
		{ true, false, BIT(6), l2_miss, "CXL" },
		{ true, false, 0, l2_miss | BIT(16), "LFB" },
		{ false, false, 2, l2_miss, "L3" },
		{ false, false, 4, l2_miss, "remote cache" },
		{ false, true, 3, l2_miss, "RAM" },
		{ false, true, 3, l1_miss | BIT(16), "LFB" },
		{ false, true, 3, l2_miss | BIT(21), NULL },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_level(of_registers(cases[i].zen4, cases[i].erratum, cases[i].data2,
					  cases[i].data3, 60)
				     .level,
			     cases[i].level);
}

TEST(imported_events_are_recognised)
{
	static const char intel[] = "GenuineIntel,6,158,10", cove[] = "GenuineIntel-6-8F-8",
			  amd[] = "AuthenticAMD,26,68,0";
	static const struct {
		const char *cpuid, *pmu, *name;
		uint32_t type, config, precise;
		enum access_op op;
		const struct source *source;
		const char *weight_kind;
	} cases[] = {
		{ intel, "cpu", "", 4, 0x01cd, 2, OP_LOAD, &source_pebs, "load latency" },
		{ intel, "cpu", "", 4, 0x82d0, 2, OP_STORE, &source_pebs, NULL },
		{ intel, "cpu", "", 4, 0x82d0, 0, OP_UNKNOWN, &source_other, "weight" },
		{ intel, NULL, "cycles:P", 0, 0, 3, OP_UNKNOWN, &source_other, "weight" },
		{ cove, "cpu", "", 4, 0x01cd, 2, OP_LOAD, &source_pebs, "cache latency" },
		{ cove, "cpu_atom", "", 10, 0x06d0, 3, OP_STORE, &source_pebs, "store latency" },
		{ NULL, NULL, "", 4, 0x100b, 1, OP_LOAD, &source_pebs, "load latency" },
		{ amd, NULL, "cycles:P", 0, 0, 2, OP_UNKNOWN, &source_ibs, "miss latency" },
		{ amd, NULL, "cycles", 0, 0, 0, OP_UNKNOWN, &source_other, "weight" },
		{ amd, "ibs_op", "", 11, 0, 0, OP_UNKNOWN, &source_ibs, "miss latency" },
		{ amd, "ibs_fetch", "", 10, 0, 0, OP_UNKNOWN, &source_other, "weight" },
		{ "004e1202", "cpu", "mem-loads", 4, 0x01cd, 2, OP_UNKNOWN, &source_other,
		  "weight" },
		{ amd, NULL, "task-clock", 1, 1, 3, OP_UNKNOWN, &source_timer, NULL },
		{ amd, NULL, "page-faults", 1, 2, 0, OP_UNKNOWN, &source_faults, NULL },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct event event = { .attr = { .type = cases[i].type,
						 .config = cases[i].config,
						 .precise_ip = cases[i].precise,
						 .sample_type = PERF_SAMPLE_WEIGHT } };
		memcpy(event.name, cases[i].name, strlen(cases[i].name));
		struct cpu_identity cpu = cpu_parse(cases[i].cpuid);
		event_classify(&event, cases[i].pmu, &cpu);
		assert_ptr_equal(event.source, cases[i].source);
		assert_int_equal(event.op, cases[i].op);
		assert_true(text_equal(event.weight_kind, cases[i].weight_kind));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_level_comes_from_both_encodings),
		cmocka_unit_test(flags_are_unknown_unless_the_hardware_tells),
		cmocka_unit_test(amds_hitm_counts_only_beyond_the_local_l3),
		cmocka_unit_test(an_ip_without_the_mark_is_the_interrupts),
		cmocka_unit_test(weights_split_and_the_event_names_the_op),
		cmocka_unit_test(ibs_registers_give_the_access),
		cmocka_unit_test(ibs_registers_give_the_level),
		cmocka_unit_test(imported_events_are_recognised),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
