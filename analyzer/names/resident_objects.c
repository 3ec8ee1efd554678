#include "analyzer/names/resident_objects.h"

#include <math.h>

#include "analyzer/names/origin.h"
#include "analyzer/names/resident_objects.sql.h"
#include "base/number.h"

static const double NEARLY_ALL = 0.95;

enum {
	LARGE_OBJECT_BYTES = 1000000, /* 1 MiB, less the pages at its ends */
	/* Each look for a variable makes an object of it, so only large ones are surely found. */
	LOOK_STEP_BYTES = 1 << 20,
	MOST_LOOKS = 64,
	ROWS_PER_SPAN = 4, /* with fewer, a guess at the span's ends would matter */
};

static struct error *add(struct naming *naming, const struct db_rows *row,
			 const struct object *object, double share)
{
	if (!object || object->is_empty)
		return NULL;
	return db_run(naming->db, sql_add_placement, DB_INT(object->id),
		      DB_INT(db_int(row, "recording_id")),
		      DB_INT_IF(!db_is_null(row, "node"), db_int(row, "node")),
		      DB_TEXT(db_text(row, "policy")),
		      DB_INT(llround(share * db_real(row, "bytes"))),
		      DB_INT_IF(!db_is_null(row, "huge_bytes"),
				llround(share * db_real(row, "huge_bytes"))),
		      DB_INT(db_int(row, "is_estimate") || share < 1),
		      DB_INT_IF(!db_is_null(row, "time_ns"), db_int(row, "time_ns")),
		      DB_INT(llround(share * db_real(row, "shifted_bytes"))));
}

/* A row does not say where in its range the bytes are, unless they fill it. */
static struct error *divide(struct naming *naming, const struct db_rows *row,
			    struct origin_map *origin)
{
	int64_t lo = db_int(row, "lo"), hi = db_int(row, "hi");
	double length = (double)(hi - lo);
	bool is_full = db_real(row, "bytes") >= NEARLY_ALL * length;
	int64_t step = MAX(MIN(LOOK_STEP_BYTES, (hi - lo) / 2), MAX((hi - lo) / MOST_LOOKS, 1));
	for (int64_t at = lo; at < hi;) {
		struct span span = origin_span_at(naming, origin, at);
		double share = (double)(MIN(span.hi, hi) - MAX(span.lo, lo)) / length;
		double span_bytes = (double)span.hi - (double)span.lo;
		if (is_full || share >= NEARLY_ALL || span_bytes >= ROWS_PER_SPAN * length)
			TRY(add(naming, row, span.object, share));
		at = span_bytes >= LARGE_OBJECT_BYTES ? span.hi : MAX(span.hi, at + step);
	}
	return NULL;
}

struct error *resident_objects_store(struct naming *naming)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_residents));
	while (db_next(&rows)) {
		struct origin_map *origin = naming_find(&naming->origins, &rows, "origin_id");
		if (!origin)
			continue;
		if (db_int(&rows, "lo") < db_int(&rows, "hi"))
			TRY(divide(naming, &rows, origin));
		else
			TRY(add(naming, &rows,
				origin->site ?: origin_span_at(naming, origin, 0).object, 1));
	}
	TRY(db_rows_error(&rows));
	return db_run(naming->db, sql_drop_small_objects, DB_INT(LARGE_OBJECT_BYTES));
}
