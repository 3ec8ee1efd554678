#include "cli/top/canvas.h"

#include "analyzer/query/cell_text.h"
#include "base/number.h"
#include "base/sorted.h"
#include "base/text.h"
#include "cli/render/render.h"

struct sorted_row {
	size_t row;
	struct db_value key;
	int sign;
};

static void clear_text(struct canvas *canvas)
{
	free(TAKE(canvas->text));
	vec_free(&canvas->lines);
	vec_free(&canvas->marks.list);
}

void canvas_clear(struct canvas *canvas)
{
	clear_text(canvas);
	VEC_FOREACH(table, &canvas->tables)
		vec_free(&table->cells);
	vec_free(&canvas->tables);
}

static struct error *find_match(const struct table *table, size_t row, const char *search,
				bool *matches)
{
	*matches = !*search;
	for (size_t i = 0; i < table->columns.count && !*matches; i++) {
		const struct column *column = &table->columns.items[i];
		if (column->flags & DATA_ONLY || column->kind == COLUMN_SERIES ||
		    column->kind == COLUMN_HEADING)
			continue;
		AUTO_FREE char *text = cell_text(column, table_row(table, row)[i]);
		TRY_ALLOC(text);
		*matches = strcasestr(text, search);
	}
	return NULL;
}

/* Large numbers come first, texts from A, and what is unknown always last. */
static int by_key(const void *left, const void *right)
{
	const struct sorted_row *a = left, *b = right;
	int unknown = COMPARE(a->key.type == SQLITE_NULL, b->key.type == SQLITE_NULL);
	bool are_texts = a->key.type == SQLITE_TEXT && b->key.type == SQLITE_TEXT;
	int order = are_texts ? strcasecmp(a->key.text ?: "", b->key.text ?: "")
			      : COMPARE(value_as_real(b->key), value_as_real(a->key));
	return unknown ?: a->sign * (order ?: COMPARE(a->row, b->row));
}

/* A heading speaks of the rows after it, which are others now. */
static void drop_headings(struct table *table)
{
	for (size_t i = 0; i < table->cells.count; i++)
		if (table->columns.items[i % table->columns.count].kind == COLUMN_HEADING)
			table->cells.items[i] = DB_NULL;
}

/* `copy` borrows all but its array of cells. */
static struct error *arrange(const struct table *table, const struct arrangement *arrangement,
			     const char *search, struct table *copy)
{
	AUTO_VEC VEC(struct sorted_row) rows = { 0 };
	for (size_t row = 0; row < table->row_count; row++) {
		bool matches;
		TRY(find_match(table, row, search, &matches));
		struct sorted_row it = { row, table_get(table, row, arrangement->sort_key),
					 arrangement->is_reversed ? -1 : 1 };
		TRY_ALLOC(!matches || vec_push(&rows, it));
	}
	bool is_sorted = table_column(table, arrangement->sort_key);
	if (is_sorted)
		vec_sort(&rows, by_key);
	VEC_FOREACH(it, &rows)
		for (size_t i = 0; i < table->columns.count; i++)
			TRY_ALLOC(vec_push(&copy->cells, table_row(table, it->row)[i]));
	copy->row_count = rows.count;
	if (is_sorted || *search)
		drop_headings(copy);
	if (copy->screen_rows && (*search || arrangement->shows_all_rows))
		copy->screen_rows = MOST_SCREEN_ROWS;
	copy->data_only |= table->row_count && !rows.count;
	return NULL;
}

static size_t line_at(const struct canvas *canvas, size_t offset)
{
	return SORTED_COUNT(i, canvas->lines.count, canvas->lines.items[i] < canvas->text + offset);
}

static struct error *render(struct canvas *canvas, const struct document *document,
			    struct terminal look)
{
	clear_text(canvas);
	struct document arranged = { document->headlines, document->warnings,
				     .notes = document->notes };
	size_t size = 0;
	look.marks = &canvas->marks;
	TRY_ALLOC(look.out = open_memstream(&canvas->text, &size));
	struct error *error = NULL;
	VEC_FOREACH(table, &canvas->tables)
		if (!vec_push(&arranged.tables, table))
			error = &error_no_memory;
	error = error ?: render_text(&look, &arranged);
	vec_free(&arranged.tables);
	bool is_whole = !ferror(look.out);
	is_whole &= !fclose(look.out);
	TRY(error);
	TRY_ALLOC(is_whole && canvas->text);
	for (char *line = canvas->text, *end; (end = strchr(line, '\n')); line = end + 1) {
		*end = 0;
		TRY_ALLOC(vec_push(&canvas->lines, line));
	}
	VEC_FOREACH(mark, &canvas->marks.list) {
		mark->titles = line_at(canvas, mark->titles);
		mark->start = line_at(canvas, mark->start);
		mark->end = line_at(canvas, mark->end);
	}
	return NULL;
}

/* The last table that has anything to show. Only notes follow it, so it may be of any length. */
static struct table *last_table(struct canvas *canvas)
{
	struct table *last = NULL;
	VEC_FOREACH(table, &canvas->tables)
		if (!table->data_only && (table->row_count || table->title))
			last = table;
	return last;
}

struct error *canvas_paint(struct canvas *canvas, const struct document *document,
			   const struct arrangement *arrangement, struct terminal look,
			   size_t height)
{
	canvas_clear(canvas);
	AUTO_FREE char *search = text_trim(strdup(arrangement->search));
	TRY_ALLOC(search);
	VEC_FOREACH(table, &document->tables) {
		if ((*table)->data_only)
			continue;
		struct table copy = **table;
		memset(&copy.cells, 0, sizeof(copy.cells));
		TRY_ALLOC(vec_push(&canvas->tables, copy));
		TRY(arrange(*table, arrangement, search,
			    &canvas->tables.items[canvas->tables.count - 1]));
	}
	struct table *last = last_table(canvas);
	if (last && last->screen_rows)
		last->screen_rows = MOST_SCREEN_ROWS;
	TRY(render(canvas, document, look));
	VEC_FOREACH(table, &canvas->tables) {
		if (table->screen_rows && table->row_count > table->screen_rows &&
		    canvas->lines.count < height) {
			table->screen_rows += height - canvas->lines.count;
			return render(canvas, document, look);
		}
	}
	return NULL;
}
