/* A hash table does this several times faster than GROUP BY, for which SQLite sorts the rows. */
#include "analyzer/query/row_sums.h"

#include "analyzer/names/blame.h"
#include "analyzer/query/row_sums.sql.h"
#include "base/number.h"

enum {
	MOST_KEYS = 200000 /* about 40 MB. Beyond it, a key can stand in several facts. */
};

struct row_sum {
	struct row_sum_key {
		int64_t phase_id, access_id, instruction_id, object_id, type_id, field_id;
	} key;
	int64_t samples;
	double period, latency;		    /* of those with a period of their own */
	double plain_samples, plain_weight; /* of the others */
	struct offsets offsets;
	bool has_time;
	int64_t first_ns, last_ns;
};

static struct error *write_sums(struct db *db, struct map *sums)
{
	MAP_FOREACH(struct row_sum, sum, sums) {
		const struct offsets *offsets = &sum->offsets;
		TRY(db_run(db, sql_keep, DB_INT(sum->key.phase_id), DB_INT(sum->key.access_id),
			   DB_ID(sum->key.instruction_id), DB_ID(sum->key.object_id),
			   DB_ID(sum->key.type_id), DB_ID(sum->key.field_id), DB_INT(sum->samples),
			   DB_REAL(sum->period), DB_REAL(sum->latency), DB_REAL(sum->plain_samples),
			   DB_REAL(sum->plain_weight), DB_INT_IF(offsets->known, offsets->min),
			   DB_INT_IF(offsets->known, offsets->max),
			   DB_INT_IF(offsets->known, offsets->stride),
			   DB_INT_IF(sum->has_time, sum->first_ns),
			   DB_INT_IF(sum->has_time, sum->last_ns)));
	}
	map_clear(sums);
	return NULL;
}

static void add_row(struct row_sum *sum, const struct db_rows *row)
{
	int64_t period, offset, time_ns;
	double weight = db_real(row, "weight");
	sum->samples++;
	if (db_known_int(row, "period", &period)) {
		sum->period += (double)period;
		sum->latency += (double)period * weight;
	} else {
		sum->plain_samples++;
		sum->plain_weight += weight;
	}
	if (db_known_int(row, "object_offset", &offset))
		offsets_merge(&sum->offsets, &(struct offsets){ true, offset, offset });
	if (db_known_int(row, "time_ns", &time_ns)) {
		sum->first_ns = sum->has_time ? MIN(sum->first_ns, time_ns) : time_ns;
		sum->last_ns = sum->has_time ? MAX(sum->last_ns, time_ns) : time_ns;
		sum->has_time = true;
	}
}

struct error *row_sums_keep(struct db *db)
{
	CLEANUP(map_clear) struct map sums = MAP_OF(struct row_sum, key);
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_rows));
	while (db_next(&rows)) {
		if (map_count(&sums) >= MOST_KEYS)
			TRY(write_sums(db, &sums));
		struct row_sum_key key = {
			db_int(&rows, "phase_id"),	 db_int(&rows, "access_id"),
			db_int(&rows, "instruction_id"), db_int(&rows, "object_id"),
			db_int(&rows, "type_id"),	 db_int(&rows, "field_id"),
		};
		struct row_sum *sum = map_insert(&sums, &key, NULL);
		TRY_ALLOC(sum);
		add_row(sum, &rows);
	}
	TRY(db_rows_error(&rows));
	return write_sums(db, &sums);
}
