/* Real hardware's records, fed through a small ring that wraps, must give what an import gives. */
#include <glob.h>

#include "base/number.h"
#include "collector/import/container.h"
#include "collector/import/feed.h"
#include "collector/import/import.h"
#include "collector/perf/ring.h"
#include "schema/capture.h"
#include "tests/unit/support/check.h"

/* The least that holds the largest record. */
enum {
	RING_BYTES = 1 << 16
};

struct replay {
	struct feed feed;
	struct ring ring;
	struct perf_event_mmap_page control;
	uint8_t data[RING_BYTES];
	uint64_t seed, wrapped_records;
};

static struct db *empty_capture(void)
{
	struct db *db;
	assert_ok(db_open_memory("replay", &db));
	assert_ok(capture_create_schema(db));
	return db;
}

static struct error *consume(void *feed, const void *records, size_t size)
{
	return feed_piece(feed, (struct stream_piece){ .bytes = cursor_over(records, size) });
}

static void drain(struct replay *replay)
{
	assert_ok(ring_drain(&replay->ring, consume, &replay->feed));
}

/* Plays the kernel, with a reader that wakes at random. */
static void produce(struct replay *replay, struct cursor records)
{
	struct perf_event_mmap_page *control = &replay->control;
	while (cursor_left(&records)) {
		struct perf_event_header header;
		memcpy(&header, records.at, sizeof(header));
		if (control->data_head - control->data_tail + header.size > RING_BYTES ||
		    check_random(&replay->seed) % 50 == 0)
			drain(replay);
		replay->wrapped_records +=
			control->data_head % RING_BYTES + header.size > RING_BYTES;
		for (size_t i = 0; i < header.size; i++)
			replay->data[control->data_head++ % RING_BYTES] = cursor_u8(&records);
	}
	drain(replay);
}

/* Returns how many records wrapped. */
static uint64_t replay_file(const char *path, struct db *db)
{
	CLEANUP(notes_clear) struct notes notes = { 0 };
	CLEANUP(header_clear) struct header header;
	CLEANUP(container_close) struct container container = { 0 };
	assert_ok(header_init(&header, &notes));
	assert_ok(container_open(&container, path, &header));
	AUTO(pipeline_free) struct pipeline *pipeline = NULL;
	assert_ok(pipeline_create(&(struct pipeline_options){ .db = db,
							      .topology = header.topology,
							      .notes = &notes },
				  &pipeline));

	AUTO_FREE struct replay *replay = calloc(1, sizeof(*replay));
	require(replay);
	replay->feed = (struct feed){ &header, pipeline, .by_rounds = true };
	replay->ring = (struct ring){ &replay->control, replay->data, RING_BYTES };
	replay->control.data_head = replay->control.data_tail = RING_BYTES - 8;
	replay->seed = 1;
	for (struct stream *stream = container.parts.items[0].stream;;) {
		struct stream_piece piece;
		assert_ok(stream_next(stream, &piece));
		if (stream_state(stream) != STREAM_OPEN)
			break;
		if (piece.type == PIECE_KERNEL_RECORDS)
			produce(replay, piece.bytes);
		else
			assert_ok(feed_piece(&replay->feed, piece));
	}
	assert_ok(feed_finish(&replay->feed));
	assert_ok(pipeline_finish(pipeline, true));
	return replay->wrapped_records;
}

static void assert_same_samples(struct db *expected_db, struct db *actual_db)
{
	static const char sql[] =
		"SELECT json_array(time_ns, pid, tid, comm, cpu, cpu_node, event, period, ip, module,"
		" addr, phys_addr, mem_node, op, level, hitm, weight, data_src) FROM samples ORDER BY 1";
	AUTO_ROWS struct db_rows expected = { 0 }, actual = { 0 };
	assert_ok(db_query(expected_db, &expected, sql));
	assert_ok(db_query(actual_db, &actual, sql));
	size_t count = 0;
	for (; db_next(&expected); count++) {
		assert_true(db_next(&actual));
		assert_string_equal((const char *)sqlite3_column_text(actual.statement, 0),
				    (const char *)sqlite3_column_text(expected.statement, 0));
	}
	assert_false(db_next(&actual));
	assert_true(count > 0);
}

TEST(memory_captures_survive_a_wrapping_ring)
{
	glob_t files;
	if (glob(SHARED_DIR "/captures/memory/*.data", 0, NULL, &files)) {
		print_message("../shared/captures is not present\n");
		skip();
	}
	for (size_t i = 0; i < files.gl_pathc; i++) {
		AUTO(db_close) struct db *imported = empty_capture(), *replayed = empty_capture();
		CLEANUP(notes_clear) struct notes notes = { 0 };
		struct import_options options = { .path = files.gl_pathv[i], .notes = &notes };
		struct import_result result;
		assert_ok(import_run(&options, imported, &result));
		assert_true(replay_file(options.path, replayed) > 0);
		assert_same_samples(imported, replayed);
	}
	globfree(&files);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(memory_captures_survive_a_wrapping_ring),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
