/* A window hands out only its last turns, and holds no more after many turns than after a few. */
#include "base/clock.h"
#include "collector/pipeline/window.h"
#include "tests/unit/support/check.h"

enum {
	TURNS_KEPT = 3,
	ROWS_PER_TURN = 10,
};

struct rig {
	struct window *window;
	struct writer *writer;
	struct stretch *last;
	int turns;
};

static void keep(void *context, struct stretch *stretch)
{
	struct rig *rig = context;
	stretch_free(TAKE_OR(rig->last, stretch));
}

/* One process lives throughout, with one heap site whose peak is a single block. */
static void start(struct rig *rig)
{
	struct window_options options = { TURNS_KEPT * NS_PER_SECOND, NS_PER_SECOND,
					  .deliver = keep, .context = rig };
	assert_ok(window_create(&options, &rig->window));
	assert_ok(db_exec(window_db(rig->window),
			  "INSERT INTO recordings (id, mode, start_ns) VALUES (1, 'launch', 0);"
			  "INSERT INTO events (id, recording_id, source, first_touch)"
			  "VALUES (1, 1, 'timer', 0);"
			  "INSERT INTO accesses (id, event_id) VALUES (1, 1);"
			  "INSERT INTO time_parts VALUES (1, 'data', 0, 0);"
			  "INSERT INTO tasks (id, recording_id, pid, tid) VALUES (1, 1, 1, 1);"
			  "INSERT INTO spaces VALUES (1, 1, 1, NULL);"
			  "INSERT INTO phases VALUES (1, 1, 1, 'server');"
			  "INSERT INTO instructions (id, ip, role) VALUES (1, 1, 'return');"
			  "INSERT INTO frames VALUES (1, NULL, 1);"
			  "INSERT INTO origins (id, recording_id, kind, shared)"
			  "VALUES (1, 1, 'block', 0);"
			  "INSERT INTO regions (id, origin_id, space_id, base) VALUES (1, 1, 1, 0);"
			  "INSERT INTO sites (origin_id, frame_id, blocks, bytes, peak_bytes)"
			  "VALUES (1, 1, 1, 64, 64)"));
	assert_ok(writer_create(window_db(rig->window), &rig->writer));
	writer_skip_rollups(rig->writer);
}

/* A process that lives for one second, with a thread, a mapping and an instruction of that id. */
static void add_brief_process(struct writer *writer, int id, int64_t born_ns)
{
	static const char *const statements[] = {
		"INSERT INTO tasks (id, recording_id, pid, tid, born_ns, died_ns)"
		"VALUES (?1, 1, ?1, ?1, ?2, ?2 + 999999999)",
		"INSERT INTO spaces SELECT ?1, 1, ?1, NULL WHERE ?2 >= 0",
		"INSERT INTO phases SELECT ?1, ?1, ?1, 'brief' WHERE ?2 >= 0",
		"INSERT INTO instructions (id, ip, role) VALUES (?1, ?2, 'access')",
		"INSERT INTO origins (id, recording_id, kind, shared) SELECT ?1, 1, 'anon', ?2 < 0",
		"INSERT INTO regions (id, origin_id, space_id, base, born_ns)"
		"VALUES (?1, ?1, ?1, 0, ?2)",
	};
	for (size_t i = 0; i < sizeof(statements) / sizeof(*statements); i++)
		assert_ok(writer_put(writer, statements[i], DB_INT(id), DB_INT(born_ns)));
}

/* A second's rows: of the lasting process, of a brief one, or none. */
static void turn(struct rig *rig, int rows, bool is_brief)
{
	int64_t from_ns = rig->turns++ * (int64_t)NS_PER_SECOND;
	uint32_t id = is_brief ? (uint32_t)rig->turns + 1 : 1;
	if (is_brief)
		add_brief_process(rig->writer, (int)id, from_ns);
	for (int i = 0; i < rows; i++)
		assert_ok(writer_samples(rig->writer,
					 &(struct sample_row){ from_ns + i, .phase_id = id,
							       .access_id = 1, .instruction_id = id,
							       .region_id = id, .has_time = true },
					 1));
	assert_ok(writer_put(rig->writer, "UPDATE time_parts SET cpu_ns = cpu_ns + 1000"));
	assert_ok(writer_put(rig->writer, "UPDATE recordings SET lost = lost + 2"));
	assert_ok(writer_put(rig->writer,
			     "UPDATE sites SET blocks = blocks + 5, bytes = bytes + 5 * 64"));
	assert_ok(window_turn(rig->window, rig->writer, &(struct modules){ 0 },
			      (uint64_t)from_ns + NS_PER_SECOND));
}

static void finish(struct rig *rig)
{
	assert_ok(writer_finish(rig->writer));
	writer_free(rig->writer);
}

static void clear(struct rig *rig)
{
	stretch_free(rig->last);
	window_free(rig->window);
}

static int64_t value(struct db *db, const char *sql)
{
	int64_t result;
	assert_ok(db_integer(db, &result, sql));
	return result;
}

static void a_stretch_has_only_its_own_rows_times_and_totals(void **state)
{
	(void)state;
	struct rig rig = { 0 };
	start(&rig);
	for (int i = 0; i < 20; i++)
		turn(&rig, ROWS_PER_TURN, i == 18);
	finish(&rig);
	struct db *db = rig.last->db;
	assert_int_equal(rig.last->from_ns, (20 - TURNS_KEPT) * NS_PER_SECOND);
	assert_int_equal(value(db, "SELECT samples FROM recordings"), TURNS_KEPT * ROWS_PER_TURN);
	assert_int_equal(value(db, "SELECT max(id) FROM sample_rows"), TURNS_KEPT * ROWS_PER_TURN);
	assert_int_equal(value(db, "SELECT min(time_ns) FROM sample_rows"), 0);
	assert_int_equal(value(db, "SELECT born_ns FROM tasks WHERE id > 1"), NS_PER_SECOND);
	assert_int_equal(value(db, "SELECT duration_ns FROM recordings"),
			 TURNS_KEPT * NS_PER_SECOND);
	assert_int_equal(value(db, "SELECT cpu_ns FROM recordings"), TURNS_KEPT * 1000);
	assert_int_equal(value(db, "SELECT lost FROM recordings"), TURNS_KEPT * 2);
	assert_int_equal(value(db, "SELECT blocks FROM sites"), TURNS_KEPT * 5 + 1);
	assert_int_equal(value(db, "SELECT count(*) FROM pragma_foreign_key_check"), 0);
	clear(&rig);
}

static void what_has_ended_is_forgotten_and_what_lives_is_not(void **state)
{
	(void)state;
	struct rig rig = { 0 };
	start(&rig);
	for (int i = 0; i < 200; i++)
		turn(&rig, ROWS_PER_TURN, true);
	assert_ok(window_drop_unused_ids(rig.writer));
	for (int i = 0; i <= TURNS_KEPT; i++)
		turn(&rig, 0, false);
	turn(&rig, 1, false);
	finish(&rig);
	assert_in_range(
		value(window_db(rig.window),
		      "SELECT max((SELECT count(*) FROM tasks), (SELECT count(*) FROM phases),"
		      "(SELECT count(*) FROM spaces), (SELECT count(*) FROM regions),"
		      "(SELECT count(*) FROM origins), (SELECT count(*) FROM instructions),"
		      "(SELECT count(*) FROM sample_rows))"),
		1, TURNS_KEPT + 2);
	struct db *db = rig.last->db;
	assert_int_equal(value(db, "SELECT count(*) FROM samples WHERE comm = 'server'"), 1);
	assert_int_equal(value(db, "SELECT count(*) FROM frames"), 1);
	assert_int_equal(value(db, "SELECT count(*) FROM pragma_foreign_key_check"), 0);
	clear(&rig);
}

static void a_flood_shortens_the_stretch_to_one_turn(void **state)
{
	(void)state;
	const int flood = 60000;
	struct rig rig = { 0 };
	start(&rig);
	for (int i = 0; i < TURNS_KEPT; i++)
		turn(&rig, flood, false);
	finish(&rig);
	assert_int_equal(value(rig.last->db, "SELECT samples FROM recordings"), flood);
	assert_int_equal(rig.last->to_ns - rig.last->from_ns, NS_PER_SECOND);
	clear(&rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stretch_has_only_its_own_rows_times_and_totals),
		cmocka_unit_test(what_has_ended_is_forgotten_and_what_lives_is_not),
		cmocka_unit_test(a_flood_shortens_the_stretch_to_one_turn),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
