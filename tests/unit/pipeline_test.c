#include <sys/mman.h>

#include "base/clock.h"
#include "base/text.h"
#include "collector/pipeline/pipeline.h"
#include "collector/source/kinds/kinds.h"
#include "schema/output.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/records.h"

enum {
	PID = 100,
	PAGE = 4096
};
#define ADDRESS UINT64_C(0x7f0000000000)

static const struct event faults = {
	.attr = { .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
		  .sample_id_all = 1,
		  .sample_period = 1 },
	.source = &source_faults,
};

static struct rig {
	struct output *output;
	struct topology *topology;
	struct notes notes;
	struct pipeline *pipeline;
	struct made_record made;
} rig;

static int set_up(void **state __attribute__((unused)))
{
	AUTO_FREE char *path = text_format("%s/test.db", check_scratch_folder());
	assert_ok(output_create(path, OUTPUT_BULK, &rig.output));
	assert_ok(topology_create(&rig.topology));
	struct pipeline_options options = { output_db(rig.output), rig.topology, &rig.notes };
	assert_ok(pipeline_create(&options, &rig.pipeline));
	assert_ok(pipeline_add_event(rig.pipeline, &faults, &(size_t){ 0 }));
	return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
	pipeline_free(rig.pipeline);
	output_close(rig.output);
	topology_free(rig.topology);
	notes_clear(&rig.notes);
	return 0;
}

static void begin(uint32_t type, uint16_t misc, uint32_t first, uint32_t second)
{
	made_begin(&rig.made, type, PERF_RECORD_MISC_USER | misc);
	made_u32(&rig.made, first);
	made_u32(&rig.made, second);
}

/* Delivers the record at once, whatever its time. */
static void deliver(void)
{
	assert_ok(pipeline_push(rig.pipeline, rig.made.bytes, rig.made.size));
	assert_ok(pipeline_flush(rig.pipeline, UINT64_MAX));
}

static void deliver_side_band(uint64_t ms, uint32_t pid)
{
	made_trailer(&rig.made, &faults.attr,
		     &(struct made_identity){ pid, pid, .time_ns = ms * NS_PER_MS });
	deliver();
}

static void map_with(uint32_t prot, uint64_t ms, uint32_t pid, uint64_t start, uint64_t pages,
		     const char *name)
{
	begin(PERF_RECORD_MMAP2, PERF_RECORD_MISC_MMAP_DATA, pid, pid);
	made_u64(&rig.made, start);
	made_u64(&rig.made, pages * PAGE);
	for (int i = 0; i < 4; i++)
		made_u64(&rig.made, 0);
	made_u32(&rig.made, prot);
	made_u32(&rig.made, MAP_PRIVATE);
	made_text(&rig.made, name);
	deliver_side_band(ms, pid);
}

static void map(uint64_t ms, uint32_t pid, uint64_t start, uint64_t pages, const char *name)
{
	map_with(PROT_READ | PROT_WRITE, ms, pid, start, pages, name);
}

static void exec(uint64_t ms, uint32_t pid, const char *comm)
{
	begin(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, pid, pid);
	made_text(&rig.made, comm);
	deliver_side_band(ms, pid);
}

static void fork_or_exit(uint32_t type, uint64_t ms, uint32_t pid, uint32_t parent)
{
	begin(type, 0, pid, parent);
	made_u64(&rig.made, pid | (uint64_t)parent << 32);
	made_u64(&rig.made, ms * NS_PER_MS);
	deliver_side_band(ms, parent);
}

static void sample(uint64_t ms, uint32_t pid, uint64_t address)
{
	begin(PERF_RECORD_SAMPLE, 0, pid, pid);
	made_u64(&rig.made, ms * NS_PER_MS);
	made_u64(&rig.made, address);
	deliver();
}

/* "task comm:what+offset" for each sample, in the order of delivery. */
static void expect(const char *expected)
{
	static const char query[] =
		"SELECT group_concat(printf('%d %s:%s+%d', h.task_id, h.comm,"
		"                    coalesce(m.path, g.kind || g.id, 'unknown'),"
		"                    iif(g.id, s.offset, 0)), ', ') AS story "
		"FROM sample_rows s JOIN phases h ON h.id = s.phase_id "
		"LEFT JOIN regions r ON r.id = s.region_id LEFT JOIN origins g ON g.id = r.origin_id "
		"LEFT JOIN modules m ON m.id = g.module_id";
	assert_ok(pipeline_finish(rig.pipeline, true));
	AUTO_ROWS struct db_rows rows = { 0 };
	assert_ok(db_query(output_db(rig.output), &rows, query));
	require(db_next(&rows));
	assert_string_equal((const char *)sqlite3_column_text(rows.statement, 0), expected);
}

TEST(samples_five_seconds_late_resolve_by_their_own_time)
{
	exec(1, PID, "one");
	map(10, PID, ADDRESS, 4, "/first");
	map(1000, PID, ADDRESS, 4, "/second");
	exec(2000, PID, "two");
	map(2010, PID, ADDRESS, 4, "/third");
	fork_or_exit(PERF_RECORD_EXIT, 3000, PID, 1);
	exec(5600, PID + 1, "bystander");
	sample(5, PID, ADDRESS);
	sample(500, PID, ADDRESS + 8);
	sample(1500, PID, ADDRESS + 16);
	sample(2500, PID, ADDRESS + 24);
	expect("1 one:unknown+0, 1 one:/first+8, 1 one:/second+16, 1 two:/third+24");
}

TEST(a_late_mapping_does_not_displace_a_newer_one)
{
	exec(1, PID, "p");
	map(5000, PID, ADDRESS + PAGE, 1, "/newer");
	map(10, PID, ADDRESS, 3, "/older");
	sample(20, PID, ADDRESS + PAGE);
	sample(6000, PID, ADDRESS + PAGE);
	sample(6000, PID, ADDRESS + 2 * PAGE);
	expect("1 p:/older+4096, 1 p:/newer+0, 1 p:/older+8192");
}

TEST(a_sample_beyond_the_horizon_is_unknown)
{
	exec(1, PID, "p");
	map(10, PID, ADDRESS, 1, "/forgotten");
	map(20, PID, ADDRESS, 1, "/later");
	for (uint64_t i = 0; i < 100; i++)
		map(60000 + i, PID, ADDRESS, 1, "/later");
	sample(15, PID, ADDRESS);
	expect("1 p:unknown+0");
}

TEST(children_copy_mappings_and_reused_ids_are_new_tasks)
{
	exec(1, PID, "parent");
	map(10, PID, ADDRESS, 1, "/inherited");
	fork_or_exit(PERF_RECORD_FORK, 20, 200, PID);
	map(30, PID, ADDRESS, 1, "/changed");
	fork_or_exit(PERF_RECORD_EXIT, 50, 200, PID);
	fork_or_exit(PERF_RECORD_FORK, 60, 200, PID);
	sample(70, 200, ADDRESS);
	sample(40, 200, ADDRESS);
	expect("3 parent:/changed+0, 2 parent:/inherited+0");
}

TEST(only_the_latest_ended_processes_keep_their_mappings)
{
	exec(1, PID, "p");
	for (uint64_t i = 0; i < 1000; i++)
		map(2, PID, ADDRESS + 2 * i * PAGE, 1, "/file");
	for (uint32_t child = 1000; child < 1300; child++) {
		fork_or_exit(PERF_RECORD_FORK, 10, child, PID);
		fork_or_exit(PERF_RECORD_EXIT, 30, child, PID);
	}
	sample(20, 1000, ADDRESS);
	sample(20, 1299, ADDRESS);
	expect("2 p:unknown+0, 301 p:/file+0");
}

TEST(an_area_of_very_many_pieces_becomes_one_mapping)
{
	exec(1, PID, "p");
	for (uint64_t pages = 1; pages <= 258; pages++)
		map(1 + pages, PID, ADDRESS, pages, "//anon");
	sample(100, PID, ADDRESS + 5 * PAGE);
	sample(300, PID, ADDRESS + 5 * PAGE);
	expect("1 p:anon1+0, 1 p:anon2+20480");
}

TEST(mappings_are_found_in_whatever_order_they_come_and_go)
{
	const uint64_t count = 101, slot = 4 * PAGE;
	exec(1, PID, "a");
	for (uint64_t i = 0; i < count; i++)
		map(2, PID, ADDRESS + i * 37 % count * slot, 1, "/old");
	for (uint64_t i = 0; i < count; i++)
		map(3, PID, ADDRESS + i * 59 % count * slot, 2, "/new");
	for (uint64_t i = 0; i < count; i += 50)
		sample(4, PID, ADDRESS + i * slot + PAGE + i);
	expect("1 a:/new+4096, 1 a:/new+4146, 1 a:/new+4196");
}

TEST(an_arena_that_grows_by_mprotect_stays_one_object)
{
	exec(1, PID, "p");
	map_with(PROT_NONE, 2, PID, ADDRESS, 1000, "//anon");
	for (uint64_t pages = 1; pages <= 600; pages++)
		map(2 + pages, PID, ADDRESS, pages, "//anon");
	sample(100, PID, ADDRESS + 5 * PAGE);
	sample(700, PID, ADDRESS + 5 * PAGE);
	sample(700, PID, ADDRESS + 500 * PAGE);
	expect("1 p:anon1+20480, 1 p:anon1+20480, 1 p:anon1+2048000");
}

TEST(merged_anonymous_neighbours_stay_apart)
{
	exec(1, PID, "p");
	map(10, PID, ADDRESS + 4 * PAGE, 4, "//anon");
	sample(15, PID, ADDRESS + 4 * PAGE);
	map(20, PID, ADDRESS, 8, "//anon");
	sample(30, PID, ADDRESS + 5 * PAGE);
	sample(30, PID, ADDRESS + PAGE);
	sample(30, PID, UINT64_C(0xffff888000000000));
	expect("1 p:anon1+0, 1 p:anon1+4096, 1 p:anon2+4096, 1 p:kernel3+-131391639519232");
}

TEST(rollups_sum_the_rows_and_keep_their_stride)
{
	exec(1, PID, "p");
	map(2, PID, ADDRESS, 100, "//anon");
	for (uint64_t i = 0; i < 1000; i++)
		sample(10 + 7 * i, PID, ADDRESS + 8 + 48 * (i * 37 % 1000));
	assert_ok(pipeline_finish(rig.pipeline, true));
	int64_t right;
	assert_ok(db_integer(
		output_db(rig.output), &right,
		"SELECT samples = 1000 AND min_offset = 8 AND stride = 48"
		" AND max_offset = 8 + 48 * 999"
		" AND (SELECT sum(samples) = 1000 AND max(slice) < 256 FROM slice_rollups)"
		" FROM rollups"));
	assert_true(right);
}

int main(void)
{
#define RIGGED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		RIGGED(samples_five_seconds_late_resolve_by_their_own_time),
		RIGGED(a_late_mapping_does_not_displace_a_newer_one),
		RIGGED(a_sample_beyond_the_horizon_is_unknown),
		RIGGED(children_copy_mappings_and_reused_ids_are_new_tasks),
		RIGGED(only_the_latest_ended_processes_keep_their_mappings),
		RIGGED(an_area_of_very_many_pieces_becomes_one_mapping),
		RIGGED(mappings_are_found_in_whatever_order_they_come_and_go),
		RIGGED(an_arena_that_grows_by_mprotect_stays_one_object),
		RIGGED(merged_anonymous_neighbours_stay_apart),
		RIGGED(rollups_sum_the_rows_and_keep_their_stride),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
