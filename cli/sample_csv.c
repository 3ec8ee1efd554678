/*
 * Most of a sample's columns follow from an id, such as that of its instruction. Their text is made
 * once for each id. For a sample, only those ids and a few numbers are read.
 */
#include "cli/sample_csv.h"

#include <assert.h>
#include <errno.h>

#include "analyzer/query/user_query.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/render/csv.h"
#include "cli/sample_csv.sql.h"
#include "schema/capture.h"

/* The columns that each key of sql_numbers settles. */
static const char *const groups[] = {
	"pid tid comm thread_id process_id program",
	("capture_id cpu_node source event addr_quality mem_node op level hitm data_src tlb_miss "
	 "locked node_gap part page_size"),
	"ip module function file line width",
	"own_function own_file own_line",
	"object_kind object object_id variable",
	"type",
	"field",
};

enum {
	GROUPS = COUNT_OF(groups)
};

/* A group's cells, each with its comma. A zero byte ends each run of neighbouring columns. */
struct cells {
	int64_t id;
	char *text;
	size_t size;
};

/* Of a line: a number, or a run of neighbouring columns of one group. */
struct csv_piece {
	int source;
	enum column_kind kind;
};

struct sample_writer {
	struct db *db;
	struct table *shape;
	int *sources; /* for each column of `samples`: the one of sql_numbers that it comes from */
	VEC(struct csv_piece) pieces;
	struct map cells[GROUPS];
	const struct cells *latest[GROUPS];
	char *line;
	size_t line_bytes;
};

static void writer_clear(struct sample_writer *writer)
{
	for (int group = 0; group < GROUPS; group++) {
		MAP_FOREACH(struct cells, cells, &writer->cells[group])
			free(cells->text);
		map_clear(&writer->cells[group]);
	}
	table_free(writer->shape);
	free(writer->sources);
	vec_free(&writer->pieces);
	free(writer->line);
}

static struct error *writer_start(struct sample_writer *writer, const struct db_rows *numbers)
{
	for (int group = 0; group < GROUPS; group++)
		writer->cells[group] = MAP_OF(struct cells, id);
	AUTO_ROWS struct db_rows sample = { 0 };
	TRY(db_query(writer->db, &sample, sql_one_sample));
	TRY(user_query_columns(&sample, &writer->shape));
	TRY_ALLOC(writer->sources = calloc(writer->shape->columns.count, sizeof(int)));
	for (size_t i = 0; i < writer->shape->columns.count; i++) {
		const char *name = writer->shape->columns.items[i].key;
		int group = 0;
		while (group < GROUPS && !text_lists(groups[group], name, strlen(name)))
			group++;
		struct csv_piece piece = { group < GROUPS ? group : db_column(numbers, name),
					   writer->shape->columns.items[i].kind };
		writer->sources[i] = piece.source;
		if (!i || writer->sources[i - 1] != piece.source)
			TRY_ALLOC(vec_push(&writer->pieces, piece));
	}
	return NULL;
}

static struct error *write_cells(const struct sample_writer *writer, int group, int64_t sample_id,
				 FILE *out)
{
	AUTO_ROWS struct db_rows sample = { 0 };
	TRY(db_query(writer->db, &sample, sql_one_sample, DB_INT(sample_id)));
	db_next(&sample);
	TRY(db_rows_error(&sample));
	for (size_t i = 0, count = writer->shape->columns.count; i < count; i++) {
		if (writer->sources[i] != group)
			continue;
		TRY(csv_write_cell(out, writer->shape->columns.items[i].kind,
				   value_of_column(sample.statement, (int)i)));
		fputc(',', out);
		if (i + 1 == count || writer->sources[i + 1] != group)
			fputc('\0', out);
	}
	return NULL;
}

static struct error *find_cells(struct sample_writer *writer, int group, const struct db_rows *row)
{
	int64_t id = sqlite3_column_int64(row->statement, group);
	if (writer->latest[group] && writer->latest[group]->id == id)
		return NULL;
	bool added;
	struct cells *cells = map_insert(&writer->cells[group], &id, &added);
	TRY_ALLOC(writer->latest[group] = cells);
	if (!added)
		return NULL;
	FILE *out = open_memstream(&cells->text, &cells->size);
	TRY_ALLOC(out);
	struct error *error = write_cells(writer, group, db_int(row, "sample_id"), out);
	bool has_failed = ferror(out);
	has_failed |= fclose(out) || !cells->text;
	return error ?: has_failed ? &error_no_memory : NULL;
}

static struct error *make_room(struct sample_writer *writer)
{
	size_t bytes = writer->shape->columns.count * (CSV_LONGEST_INTEGER + 1);
	for (int group = 0; group < GROUPS; group++)
		bytes += writer->latest[group]->size;
	if (bytes <= writer->line_bytes)
		return NULL;
	free(writer->line);
	TRY_ALLOC(writer->line = malloc(writer->line_bytes = bytes));
	return NULL;
}

static struct error *write_sample(struct sample_writer *writer, const struct db_rows *row,
				  FILE *out)
{
	const char *runs[GROUPS];
	for (int group = 0; group < GROUPS; group++) {
		TRY(find_cells(writer, group, row));
		runs[group] = writer->latest[group]->text;
	}
	TRY(make_room(writer));
	char *end = writer->line;
	VEC_FOREACH(piece, &writer->pieces) {
		if (piece->source >= GROUPS) {
			sqlite3_value *value = sqlite3_column_value(row->statement, piece->source);
			if (sqlite3_value_type(value) != SQLITE_NULL)
				end = csv_put_integer(end, piece->kind, sqlite3_value_int64(value));
			*end++ = ',';
		} else {
			const char *start = end;
			end = stpcpy(end, runs[piece->source]);
			runs[piece->source] += end - start + 1;
		}
	}
	assert(end > writer->line);
	end[-1] = '\n';
	size_t length = (size_t)(end - writer->line);
	return fwrite(writer->line, 1, length, out) == length
		       ? NULL
		       : error_errno(errno, "cannot write the output");
}

struct error *sample_csv_write(struct report *report, FILE *out)
{
	TRY(capture_add_public_views(report->db));
	CLEANUP(writer_clear) struct sample_writer writer = { report->db };
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(report->db, &rows, sql_numbers, DB_INT(report->filtered)));
	TRY(writer_start(&writer, &rows));
	TRY(csv_write_header(out, writer.shape->columns.items, writer.shape->columns.count));
	while (db_next(&rows))
		TRY(write_sample(&writer, &rows, out));
	return db_rows_error(&rows);
}
