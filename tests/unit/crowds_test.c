/* Reports on captures of many things: their sums are right, and their work grows no faster. */
#include "analyzer/names/analysis.h"
#include "analyzer/present/page/page.h"
#include "analyzer/present/view.h"
#include "base/number.h"
#include "base/text.h"
#include "schema/output.h"
#include "tests/unit/support/check.h"

enum {
	FEW = 60, /* more objects than the page gives details */
	TIMES = 4,
	/* Steps may grow a little faster than the job, and quadratic ones 16 times. */
	MOST_GROWTH = 6,
	LEAST_COUNTED_STEPS = 2000,
};

/*
 * Each of `n` is a recording on two nodes, with a process of two threads, an object and a type of
 * its own. Object 1 is common to all, and object 2 is the heap tracker. An event's id modulo 3 says
 * whether it is of loads, stores or first touches, and an access's modulo 2 is its CPU's node.
 */
static const char CROWD[] =
	"INSERT INTO recordings (id, mode, host, source, page_size, duration_ns, samples, complete,"
	"  slice_ns, analysed, numa_balancing)"
	" SELECT n, 'launch', 'host' || n, 'pebs', 4096, 1000000, 100, 1, 10000, 1, n % 2 FROM n;"
	"INSERT INTO node_rows (recording_id, node, cpus) SELECT n, k, k FROM n, k WHERE k < 2;"
	"INSERT INTO events (id, recording_id, name, source, first_touch, period, weight_kind,"
	"  counts_accesses, sees_writes, counts_faults)"
	" SELECT 3 * n + k, n, 'event' || k, iif(k = 2, 'faults', 'pebs'), k = 2, 10,"
	"  iif(k, NULL, 'load latency'), k < 2, k = 1, k = 2 FROM n, k;"
	"INSERT INTO accesses (id, event_id, op, level, addr_quality, cpu_node, mem_node)"
	" SELECT 2 * id + k, id, iif(id % 3, 'store', 'load'), 'RAM', 'exact', k, 0"
	" FROM events, k WHERE k < 2;"
	"INSERT INTO modules (id, recording_id, path) SELECT n, n, '/nowhere/program' || n FROM n;"
	"INSERT INTO spaces SELECT n, n, 2 * n, n FROM n;"
	"INSERT INTO titles (space_id, title) SELECT n, 'title ' || n FROM n;"
	"INSERT INTO tasks (id, recording_id, pid, tid, comm, samples)"
	" SELECT 2 * n + k, n, 2 * n, 2 * n + k, 'task', 50 FROM n, k WHERE k < 2;"
	"INSERT INTO task_settings (task_id, cpus) SELECT id, '0-1' FROM tasks;"
	"INSERT INTO phases SELECT id, id, recording_id, comm FROM tasks;"
	"INSERT INTO types (id, identity, name, size, is_own)"
	" SELECT n, n, 'type' || n, 8, 1 FROM n;"
	"INSERT INTO field_rows (id, type_id, name, offset, size, member, member_offset,"
	"  member_size, movable) SELECT n, n, 'field', 0, 8, 'field', 0, 8, 1 FROM n;"
	"INSERT INTO object_rows (id, identity, kind, name, size, type_id)"
	" SELECT n, n, 'global', iif(n = 2, '[loadstone''s heap tracker]', 'object' || n), 1 << 20,"
	"  n FROM n;"
	"INSERT INTO instructions (id, ip, module_id, offset, role)"
	" SELECT n, 4096 + n, n, n, 'access' FROM n;"
	"INSERT INTO instruction_names (instruction_id, function, in_library)"
	" SELECT n, 'function' || n, 0 FROM n;"
	"INSERT INTO placement_rows (object_id, recording_id, node, bytes, is_estimate,"
	"  shifted_bytes) SELECT n, n, 0, 1 << 20, 0, 0 FROM n;"
	"INSERT INTO facts (phase_id, access_id, instruction_id, object_id, type_id, field_id,"
	"  samples, period, latency, min_offset, max_offset, stride, first_ns, last_ns)"
	" SELECT 2 * n + a.id % 2, a.id, n, iif(k, 1, n), iif(k, 1, n), iif(k, 1, n), 10 + k,"
	"  200 + n % 7, iif(op = 'load' AND k < 2, 9000 + n, 0), 8 * k, 8 * k * (n % 3 + 1), 8,"
	"  a.id, 1000 * a.id"
	" FROM (SELECT *, id / 6 AS n FROM accesses) a, k;";

static struct db *open_crowd(int count)
{
	AUTO_FREE char *path = text_format("%s/crowd.db", check_scratch_folder());
	AUTO_FREE char *numbers =
		text_format("CREATE TEMP TABLE n AS WITH RECURSIVE up (n) AS ("
			    " SELECT 1 UNION ALL SELECT n + 1 FROM up LIMIT %d) SELECT n FROM up;"
			    "CREATE TEMP TABLE k (k); INSERT INTO k VALUES (0), (1), (2);",
			    count);
	AUTO(output_close) struct output *output = NULL;
	assert_ok(output_create(path, OUTPUT_BULK, &output));
	assert_ok(db_exec(output_db(output), numbers));
	assert_ok(db_exec(output_db(output), CROWD));
	assert_ok(output_commit(output));
	struct db *db;
	assert_ok(analysis_open(path, &db));
	return db;
}

/* The rows that are in only one of two results. */
static int64_t count_differences(struct db *db, const char *columns, const char *first,
				 const char *second, const char *rest)
{
	AUTO_FREE char *sql =
		text_format("SELECT count(*) FROM (SELECT 1 FROM (SELECT %s FROM %s %s UNION ALL"
			    " SELECT %s FROM %s %s) GROUP BY key, sums HAVING count(*) != 2)",
			    columns, first, rest, columns, second, rest);
	AUTO_ROWS struct db_rows rows = { .db = db };
	require(sqlite3_prepare_v2(db->handle, sql, -1, &rows.statement, NULL) == SQLITE_OK);
	require(db_next(&rows));
	return sqlite3_column_int64(rows.statement, 0);
}

TEST(sums_equal_the_facts_by_any_key)
{
	static const char *const keys[] = {
		"object_id", "task_id",	 "op",
		"remote",    "cpu_node", "only_offset",
		"stride",    "cost > 0", "type_id + instruction_id",
	};
	AUTO(db_close) struct db *db = open_crowd(FEW);
	AUTO(report_close) struct report *report = NULL;
	assert_ok(report_open(db, NULL, NULL, &report));
	const struct filter filters[] = { {}, { .object = "#1" }, { .tids = "2,5,8" } };
	for (size_t i = 0; i < COUNT_OF(filters); i++) {
		assert_ok(report_refilter(report, &filters[i]));
		assert_true(report->totals.samples > 0);
		for (size_t k = 0; k < COUNT_OF(keys); k++) {
			AUTO_FREE char *columns = text_format(
				"%s AS key, printf('%%d %%.9g %%.9g %%.9g %%d %%d %%d',"
				" sum(samples), total(cost), total(variance), total(even_samples),"
				" min(min_offset), max(max_offset), min(first_ns)) AS sums",
				keys[k]);
			assert_int_equal(count_differences(db, columns, "chosen_sums",
							   "chosen_facts", "GROUP BY 1"),
					 0);
		}
		assert_int_equal(
			count_differences(db,
					  "object_id AS key, sum(period) || max(last_ns) AS sums",
					  "capture_sums", "facts", "GROUP BY 1"),
			0);
	}
}

TEST(chosen_facts_lack_first_touches_and_the_heap_trackers_name)
{
	AUTO(db_close) struct db *db = open_crowd(FEW);
	AUTO(report_close) struct report *report = NULL;
	assert_ok(report_open(db, NULL, NULL, &report));
	int64_t facts, sums, nameless;
	assert_ok(db_integer(db, &facts, "SELECT count(*) FROM chosen_facts"));
	assert_int_equal(facts, FEW * 4 * 3);
	/* Those with a latency stay apart from those without. */
	assert_ok(db_integer(db, &sums, "SELECT count(samples) FROM chosen_sums"));
	assert_int_equal(sums, 2);
	assert_ok(db_integer(db, &nameless,
			     "SELECT sum(samples) FROM chosen_sums"
			     " WHERE is_hidden AND object_id ISNULL AND type_id ISNULL"));
	assert_int_equal(nameless, 4 * 10);
}

struct statement_steps {
	const char *sql;
	int64_t steps;
};

static int count_steps(unsigned event, void *counts, void *statement, void *time)
{
	(void)event, (void)time;
	struct statement_steps *count = map_insert(counts, sqlite3_sql(statement) ?: "", NULL);
	require(count);
	count->steps += sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, true);
	return 0;
}

/* Of SQLite's virtual machine, for each statement of all the views and the page. */
static struct map steps_on_crowd(int count)
{
	struct map counts = MAP_OF_STRINGS(struct statement_steps);
	AUTO(db_close) struct db *db = open_crowd(count);
	sqlite3_trace_v2(db->handle, SQLITE_TRACE_PROFILE, count_steps, &counts);
	for (const struct view *const *view = views; *view; view++) {
		AUTO(report_close) struct report *report = NULL;
		AUTO_DOCUMENT struct document document = { 0 };
		assert_ok(report_open(db, NULL, NULL, &report));
		assert_ok(view_build(*view, report, NULL, &document));
	}
	FILE *nowhere = fopen("/dev/null", "w");
	require(nowhere);
	assert_ok(page_write(db, &(struct page_request){ 0 }, nowhere));
	fclose(nowhere);
	sqlite3_trace_v2(db->handle, 0, NULL, NULL);
	return counts;
}

TEST(no_statement_grows_faster_than_the_capture)
{
	CLEANUP(map_clear) struct map few = steps_on_crowd(FEW);
	CLEANUP(map_clear) struct map many = steps_on_crowd(TIMES * FEW);
	int growing = 0, too_fast = 0;
	MAP_FOREACH(struct statement_steps, after, &many) {
		const struct statement_steps *before = map_find(&few, after->sql);
		int64_t steps = MAX(before ? before->steps : 0, LEAST_COUNTED_STEPS);
		growing += after->steps > 2 * steps;
		if (after->steps <= MOST_GROWTH * steps)
			continue;
		print_message("from %lld to %lld steps: %.300s\n", (long long)steps,
			      (long long)after->steps, after->sql);
		too_fast++;
	}
	assert_true(growing > 20);
	assert_int_equal(too_fast, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sums_equal_the_facts_by_any_key),
		cmocka_unit_test(chosen_facts_lack_first_touches_and_the_heap_trackers_name),
		cmocka_unit_test(no_statement_grows_faster_than_the_capture),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
