#include "analyzer/present/page/plots.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "analyzer/present/page/axis.h"
#include "analyzer/present/page/plots.sql.h"
#include "analyzer/query/cell_text.h"
#include "base/number.h"

enum {
	MOST_SAMPLES_READ = 1000000,
	LEAST_ROWS = 18,
	MOST_ROWS = 50,
	COLUMNS_PER_ROW = 2,
	MOST_COLUMNS_PER_ROW = 3, /* as round steps seldom use them all */
	SAMPLES_PER_CELL = 3,
	LATENCY_BUCKETS = 40,
};

struct histogram {
	double periods[LATENCY_BUCKETS];
	double total;
};

struct object_plot {
	int64_t object_id;
	struct plot_axis time, offset;
	uint32_t *cells; /* NULL without offsets or times */
	int64_t undrawn; /* samples without a place on the map */
	struct histogram latency;
};

struct plots {
	int64_t one_in;
	int64_t first_ns, last_ns; /* of all the samples */
	struct map objects;
	struct histogram latency;
};

static void plots_clear(struct plots *plots)
{
	MAP_FOREACH(struct object_plot, plot, &plots->objects)
		free(plot->cells);
	map_clear(&plots->objects);
}

/* A finer grid than the samples can fill would show only noise. */
static struct error *add_object(struct plots *plots, const struct db_rows *row)
{
	int64_t id = db_int(row, "object_id");
	struct object_plot *plot = map_insert(&plots->objects, &id, NULL);
	TRY_ALLOC(plot);
	plot->undrawn = db_int(row, "all_samples");
	if (db_int(row, "samples") <= 0 || db_is_null(row, "first_ns"))
		return NULL;
	plot->undrawn -= MIN(db_int(row, "samples"), plot->undrawn);
	double cells = db_real(row, "samples") / (double)plots->one_in / SAMPLES_PER_CELL;
	size_t rows = (size_t)fmax(LEAST_ROWS, fmin(MOST_ROWS, sqrt(cells / COLUMNS_PER_ROW)));
	plot->offset = axis_over(db_int(row, "has_addresses") ? AXIS_ADDRESSES : AXIS_OFFSETS,
				 db_int(row, "min_offset"), db_int(row, "max_offset"), rows);
	/* A few samples do not tell when an object was in use, so they get the whole run. */
	bool are_few = db_int(row, "samples") < FEW_SAMPLES;
	plot->time = axis_over(AXIS_TIMES, are_few ? plots->first_ns : db_int(row, "first_ns"),
			       are_few ? plots->last_ns : db_int(row, "last_ns"),
			       MOST_COLUMNS_PER_ROW * rows);
	TRY_ALLOC(plot->cells = calloc(plot->offset.count * plot->time.count, sizeof(uint32_t)));
	return NULL;
}

static struct error *read_span(struct plots *plots, struct db *db)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_plot_span));
	if (db_next(&rows)) {
		plots->first_ns = db_int(&rows, "first_ns");
		plots->last_ns = db_int(&rows, "last_ns");
	}
	return db_rows_error(&rows);
}

static struct error *lay_out(struct plots *plots, struct db *db, const json_t *object_ids)
{
	AUTO_FREE char *ids = json_dumps(object_ids, JSON_COMPACT);
	TRY_ALLOC(ids);
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_plot_objects, DB_TEXT(ids)));
	while (db_next(&rows))
		TRY(add_object(plots, &rows));
	return db_rows_error(&rows);
}

static void histogram_add(struct histogram *histogram, double cycles, double period)
{
	if (cycles < 1 || period <= 0)
		return;
	histogram->periods[(size_t)fmin(2 * log2(cycles), LATENCY_BUCKETS - 1)] += period;
	histogram->total += period;
}

static struct error *read_samples(struct plots *plots, struct db *db)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_plot_samples, DB_INT(plots->one_in)));
	while (db_next(&rows)) {
		double cycles = db_real(&rows, "cycles"), period = db_real(&rows, "period");
		histogram_add(&plots->latency, cycles, period);
		int64_t id = db_int(&rows, "object_id");
		struct object_plot *plot = map_find(&plots->objects, &id);
		if (!plot)
			continue;
		histogram_add(&plot->latency, cycles, period);
		if (plot->cells && !db_is_null(&rows, "time_ns") && !db_is_null(&rows, "offset"))
			plot->cells[axis_index(&plot->offset, db_int(&rows, "offset")) *
					    plot->time.count +
				    axis_index(&plot->time, db_int(&rows, "time_ns"))]++;
	}
	return db_rows_error(&rows);
}

static json_t *json_of_histogram(const struct histogram *histogram)
{
	if (histogram->total <= 0)
		return json_null();
	AUTO(json_decref) json_t *shares = json_array();
	AUTO(json_decref) json_t *texts = json_array();
	for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
		double share = histogram->periods[i] / histogram->total;
		AUTO_FREE char *text =
			cell_text(&(struct column){ .kind = COLUMN_SHARE }, DB_REAL(share));
		if (json_array_append_new(shares, json_real(share)) ||
		    json_array_append_new(texts, json_string(text)))
			return NULL;
	}
	return json_pack("{sO sO}", "shares", shares, "texts", texts);
}

static json_t *json_of_heat(const struct object_plot *plot)
{
	if (!plot->cells)
		return json_null();
	AUTO(json_decref) json_t *samples = json_array();
	for (size_t i = 0; i < plot->offset.count * plot->time.count; i++)
		if (json_array_append_new(samples, json_integer(plot->cells[i])))
			return NULL;
	return json_pack("{so so sO}", "time", json_of_axis(&plot->time), "offset",
			 json_of_axis(&plot->offset), "samples", samples);
}

static json_t *json_of_plots(const struct plots *plots)
{
	AUTO(json_decref) json_t *objects = json_object();
	MAP_FOREACH(struct object_plot, plot, &plots->objects) {
		char key[24];
		snprintf(key, sizeof(key), "%" PRId64, plot->object_id);
		if (json_object_set_new(objects, key,
					json_pack("{so sI so}", "heat", json_of_heat(plot),
						  "undrawn", (json_int_t)plot->undrawn, "latency",
						  json_of_histogram(&plot->latency))))
			return NULL;
	}
	struct plot_axis time = axis_over(AXIS_TIMES, plots->first_ns, plots->last_ns, MOST_ROWS);
	return json_pack("{sI so so sO}", "one_in", (json_int_t)plots->one_in, "time",
			 json_of_axis(&time), "latency", json_of_histogram(&plots->latency),
			 "objects", objects);
}

struct error *plots_make(struct report *report, const json_t *object_ids, json_t **result)
{
	CLEANUP(plots_clear)
	struct plots plots = {
		.one_in = MAX(report->totals.samples - 1, 0) / MOST_SAMPLES_READ + 1,
		.objects = MAP_OF(struct object_plot, object_id),
	};
	TRY(read_span(&plots, report->db));
	TRY(lay_out(&plots, report->db, object_ids));
	TRY(read_samples(&plots, report->db));
	TRY_ALLOC(*result = json_of_plots(&plots));
	return NULL;
}
