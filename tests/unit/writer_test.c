/* Rows come back as they were written, whichever of their columns vary within a batch. */
#include "base/number.h"
#include "collector/store/writer.h"
#include "schema/capture.h"
#include "tests/unit/support/check.h"

static struct db *empty_capture(void)
{
	struct db *db = NULL;
	assert_ok(db_open_memory("a capture", &db));
	assert_ok(capture_create_schema(db));
	return db;
}

static int64_t integer(struct db *db, const char *sql)
{
	int64_t value;
	assert_ok(db_integer(db, &value, sql));
	return value;
}

TEST(constant_and_varying_columns_keep_their_values)
{
	const struct sample_row kinds[] = {
		{ .phase_id = 1, .access_id = 1, .cpu = -1 },
		{ .phase_id = 1, .access_id = 1, .has_time = true, .has_offset = true },
		{ -5, INT64_MIN, UINT64_MAX, 7, 8, 9, 10, 11, 12, 13, 14, .cpu = 15,
		  .has_time = true, .has_offset = true, .own_period = true },
	};
	static const char *const texts[] = {
		",1,,1,,,,,,,,",
		"0,1,0,1,,,0,,,,,",
		"-5,10,15,11,12,13,-9223372036854775808,-1,7,8,9,14",
	};
	const size_t count = COUNT_OF(kinds);
	AUTO(db_close) struct db *db = empty_capture();
	struct writer *writer;
	assert_ok(writer_create(db, &writer));
	/* A batch for each pair, equal ones included. */
	for (size_t pair = 0; pair < count * count; pair++) {
		const struct sample_row rows[] = { kinds[pair / count], kinds[pair % count] };
		assert_ok(writer_samples(writer, rows, COUNT_OF(rows)));
		assert_ok(writer_submit(writer));
	}
	assert_ok(writer_finish(writer));
	writer_free(writer);

	AUTO_ROWS struct db_rows rows = { 0 };
	assert_ok(db_query(db, &rows,
			   "SELECT printf('%s,%s,%s,%s,%s,%s,%s,%s,%s,%s,%s,%s', time_ns, phase_id,"
			   " cpu, access_id, instruction_id, region_id, offset, phys_addr, period,"
			   " weight, weight2, frame_id) AS text"
			   " FROM sample_rows ORDER BY id"));
	for (size_t i = 0; i < 2 * count * count; i++) {
		require(db_next(&rows));
		assert_string_equal(db_text(&rows, "text"),
				    texts[i % 2 ? i / 2 % count : i / 2 / count]);
	}
	assert_false(db_next(&rows));
}

TEST(rollups_that_fill_several_batches_are_whole)
{
	const uint32_t keys = 10000;
	AUTO_VEC VEC(struct sample_row) rows = { 0 };
	for (uint32_t i = 0; i < 3 * keys; i++)
		require(vec_push(&rows, (struct sample_row){ .phase_id = 1,
							     .access_id = 1,
							     .instruction_id = 1 + i % keys }));
	AUTO(db_close) struct db *db = empty_capture();
	struct writer *writer;
	assert_ok(writer_create(db, &writer));
	assert_ok(writer_samples(writer, rows.items, 1));
	assert_ok(writer_samples(writer, rows.items + 1, rows.count - 1));
	assert_ok(writer_finish(writer));
	writer_free(writer);
	assert_int_equal(integer(db, "SELECT count(*) FROM rollups"), keys);
	assert_int_equal(integer(db, "SELECT count(*) FROM rollups r"
				     " JOIN sample_rows a ON a.id = r.first_row"
				     " JOIN sample_rows b ON b.id = r.last_row"
				     " WHERE r.samples = 3 AND a.instruction_id = r.instruction_id"
				     " AND b.id = a.id + 20000"),
			 keys);
}

TEST(the_rollups_of_all_threads_make_one_use)
{
	static const struct {
		uint32_t phase_id;
		int64_t offset;
	} hits[] = { { 1, 200 }, { 1, 104 }, { 2, 8 }, { 2, 152 }, { 3, 392 } };
	AUTO(db_close) struct db *db = empty_capture();
	struct writer *writer;
	assert_ok(writer_create(db, &writer));
	for (size_t i = 0; i < COUNT_OF(hits); i++) {
		struct sample_row row = { .phase_id = hits[i].phase_id,
					  .access_id = 1,
					  .has_offset = true,
					  .offset = hits[i].offset };
		assert_ok(writer_samples(writer, &row, 1));
	}
	assert_ok(writer_finish(writer));
	writer_free(writer);
	assert_int_equal(integer(db, "SELECT count(*) FROM rollups"), 3);
	assert_true(integer(db, "SELECT count(*) = 1 AND samples = 5 AND min_offset = 8"
				" AND max_offset = 392 AND stride = 48 FROM use_rollups"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(constant_and_varying_columns_keep_their_values),
		cmocka_unit_test(rollups_that_fill_several_batches_are_whole),
		cmocka_unit_test(the_rollups_of_all_threads_make_one_use),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
