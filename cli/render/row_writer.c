#include "cli/render/row_writer.h"

#include <errno.h>

#include "cli/render/csv.h"
#include "cli/render/grid.h"

enum {
	ROWS_ALIGNED_TOGETHER = 5000
};

struct row_writer {
	FILE *out;
	enum format format;
	struct table *table; /* the columns, and rows that wait to be aligned */
	size_t rows;
};

struct error *row_writer_create(FILE *out, enum format format, const struct column *columns,
				size_t count, struct row_writer **result)
{
	AUTO(row_writer_free) struct row_writer *writer = calloc(1, sizeof(*writer));
	TRY_ALLOC(writer);
	*writer = (struct row_writer){ out, format };
	TRY(table_create(MAIN_TABLE, NULL, &writer->table));
	for (size_t i = 0; i < count; i++)
		TRY(table_add_column(writer->table, &columns[i]));
	if (format == FORMAT_CSV)
		TRY(csv_write_header(out, columns, count));
	*result = TAKE(writer);
	return NULL;
}

static struct error *print_waiting(struct row_writer *writer)
{
	struct terminal terminal = terminal_of(writer->out);
	TRY(grid_print(&terminal, writer->table, true));
	table_cut(writer->table, 0);
	writer->table->rows_cut = 0;
	return NULL;
}

static struct error *put_row(struct row_writer *writer, const struct db_value *values)
{
	struct table *table = writer->table;
	switch (writer->format) {
	case FORMAT_CSV:
		return csv_write_row(writer->out, table->columns.items, values,
				     table->columns.count);
	case FORMAT_JSON:
		fputs(writer->rows ? ",\n  " : "{\"" MAIN_TABLE "\": [\n  ", writer->out);
		return render_json(writer->out,
				   json_of_row(table->columns.items, values, table->columns.count),
				   0);
	case FORMAT_JSON_LINES:
		TRY(render_json(writer->out,
				json_of_row(table->columns.items, values, table->columns.count),
				0));
		fputc('\n', writer->out);
		return NULL;
	default:
		if (table->row_count == ROWS_ALIGNED_TOGETHER)
			TRY(print_waiting(writer));
		return table_add_values(table, values, table->columns.count);
	}
}

struct error *row_writer_put_all(struct row_writer *writer, struct db_rows *rows)
{
	size_t count = writer->table->columns.count;
	AUTO_FREE struct db_value *values = calloc(count + 1, sizeof(*values));
	TRY_ALLOC(values);
	while (db_next(rows)) {
		for (size_t i = 0; i < count; i++)
			values[i] = value_of_column(rows->statement, (int)i);
		TRY(put_row(writer, values));
		writer->rows++;
		if (ferror(writer->out))
			return error_errno(errno, "cannot write the output");
	}
	return db_rows_error(rows);
}

struct error *row_writer_finish(struct row_writer *writer)
{
	if (writer->format == FORMAT_JSON)
		fputs(writer->rows ? "\n]}\n" : "{\"" MAIN_TABLE "\": []}\n", writer->out);
	return writer->format == FORMAT_TABLE ? print_waiting(writer) : NULL;
}

void row_writer_free(struct row_writer *writer)
{
	if (writer)
		table_free(writer->table);
	free(writer);
}
