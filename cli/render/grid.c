#include "cli/render/grid.h"

#include <math.h>

#include "analyzer/query/phrase.h"
#include "analyzer/query/units.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/render/cell.h"
#include "cli/render/fit.h"
#include "cli/render/shorten.h"

enum {
	GAP = 2,
	BAR_WIDTH = 10,
	NARROW_BAR_WIDTH = 5,
	WIDE_TERMINAL = 110,
	BAR_SPARE = 2,
	PLAIN_RULE_WIDTH = 72,
	PLAIN_PADDED_WIDTH = 56, /* in a pipe, a longer name pushes only its own row to the right */
};

#define DETAIL_INDENT "        "
#define SOURCE_INDENT DETAIL_INDENT "    "
#define SPILL_LEAD DETAIL_INDENT "    ^ "
#define RESCUING_SHARE 0.05

struct grid {
	const struct terminal *terminal;
	const struct table *table;
	VEC(size_t) rows; /* those shown */
	struct lanes lanes;
	size_t width;
	struct row_mark mark; /* of the row that is being printed */
};

/* The text of one lane in one row, and how much of it is still to be printed. */
struct grid_piece {
	char *text;
	const char *rest;
	enum ink ink;
	bool to_right;
};

struct pieces {
	VEC(struct grid_piece) list;
};

static void grid_clear(struct grid *grid)
{
	vec_free(&grid->rows);
	vec_free(&grid->lanes.list);
}

static void pieces_clear(struct pieces *pieces)
{
	VEC_FOREACH(piece, &pieces->list)
		free(piece->text);
	vec_free(&pieces->list);
}

static bool is_rescued(const struct table *table, size_t row)
{
	for (size_t i = 0; i < table->columns.count; i++)
		if (table->columns.items[i].flags & RESCUES &&
		    value_as_real(table_row(table, row)[i]) >= RESCUING_SHARE)
			return true;
	return false;
}

static struct error *choose_rows(struct grid *grid)
{
	const struct table *table = grid->table;
	for (size_t row = 0; row < table->row_count; row++)
		if (!table->screen_rows || row < table->screen_rows || is_rescued(table, row))
			TRY_ALLOC(vec_push(&grid->rows, row));
	return NULL;
}

static char *lane_text(const struct grid *grid, const struct lane *lane, struct db_value value)
{
	if (lane->is_bar)
		return cell_bar(grid->terminal, fabs(value_as_real(value)), lane->width);
	if (lane->column->kind == COLUMN_SERIES && value.type == SQLITE_TEXT)
		return cell_strip(grid->terminal, value.text, lane->width);
	char *text = cell_text(lane->column, value);
	if (text)
		text_make_printable(text);
	return text;
}

/* The width of the lane's widest cell. */
static struct error *measure(const struct grid *grid, struct lane *lane)
{
	size_t widest = 0;
	VEC_FOREACH(row, &grid->rows) {
		struct db_value value = table_row(grid->table, *row)[lane->index];
		AUTO_FREE char *text = lane_text(grid, lane, value);
		TRY_ALLOC(text);
		widest = MAX(widest, width_of(text));
		lane->flexible |= value.type == SQLITE_TEXT;
	}
	lane->width = widest;
	return NULL;
}

static struct error *add_bar(struct grid *grid, struct lane lane)
{
	lane.is_bar = true;
	lane.width = grid->terminal->width < WIDE_TERMINAL ? NARROW_BAR_WIDTH : BAR_WIDTH;
	lane.spare = MAX(lane.spare, BAR_SPARE);
	lane.gap = 1;
	TRY_ALLOC(vec_push(&grid->lanes.list, lane));
	return NULL;
}

static struct error *choose_lanes(struct grid *grid, bool verbatim)
{
	struct lane bar = { 0 }; /* waits until the share's attached columns are placed */
	for (size_t i = 0; i < grid->table->columns.count; i++) {
		const struct column *column = &grid->table->columns.items[i];
		if (column->flags & DATA_ONLY || column->kind == COLUMN_HEADING ||
		    column->kind == COLUMN_DETAIL || column->kind == COLUMN_SOURCE)
			continue;
		struct lane lane = { column, i, .spare = column->spare };
		TRY(measure(grid, &lane));
		if (!lane.width && !verbatim)
			continue;
		if (bar.column && !(column->flags & ATTACHED))
			TRY(add_bar(grid, TAKE_OR(bar, (struct lane){ 0 })));
		lane.width = MAX(lane.width, width_of(column->title));
		lane.gap = column->flags & ATTACHED || !grid->lanes.list.count ? 1 : GAP;
		TRY_ALLOC(vec_push(&grid->lanes.list, lane));
		if (column->flags & WITH_BAR && grid->terminal->width)
			bar = lane;
	}
	return bar.column ? add_bar(grid, bar) : NULL;
}

static enum ink ink_of(const struct lane *lane, struct db_value value)
{
	if (lane->is_bar) {
		double share = fabs(value_as_real(value));
		return share >= 0.25 ? INK_HOT : share >= 0.05 ? INK_WARM : INK_COOL;
	}
	if (lane->column->kind == COLUMN_SERIES)
		return INK_COOL;
	if (lane->column->flags & ALERT)
		return INK_HOT;
	return lane->column->flags & DIM ? INK_DIM : INK_PLAIN;
}

/* Takes `text`. */
static struct error *add_piece(struct pieces *pieces, const struct lane *lane, char *text,
			       enum ink ink)
{
	AUTO_FREE char *owned = text;
	TRY_ALLOC(owned && vec_reserve(&pieces->list, pieces->list.count + 1));
	enum column_kind kind = lane->column->kind;
	if (kind == COLUMN_NAME)
		shorten_name(text, lane->width);
	else if (kind == COLUMN_SITE)
		shorten_site(text, lane->width);
	else if (kind != COLUMN_PROSE)
		shorten_text(text, lane->width);
	bool to_right =
		!lane->is_bar && !lane->flexible && kind != COLUMN_MARGIN && kind != COLUMN_FLAG;
	pieces->list.items[pieces->list.count++] =
		(struct grid_piece){ TAKE(owned), text, ink, to_right };
	return NULL;
}

/* Prints a line of each piece. True if prose is left for another. */
static bool print_line(struct grid *grid, struct pieces *pieces)
{
	bool more = false;
	size_t blanks = 0; /* owed to the line, and never written at its end */
	for (size_t i = 0; i < pieces->list.count; i++) {
		const struct lane *lane = &grid->lanes.list.items[i];
		struct grid_piece *piece = &pieces->list.items[i];
		size_t bytes = bytes_of_line(piece->rest, lane->width);
		size_t padded =
			grid->terminal->width ? lane->width : MIN(lane->width, PLAIN_PADDED_WIDTH);
		size_t slack =
			padded - MIN(padded, width_of(piece->rest) - width_of(piece->rest + bytes));
		blanks += lane->gap + (piece->to_right ? slack : 0);
		if (bytes) {
			terminal_repeat(grid->terminal, INK_PLAIN, " ", TAKE_OR(blanks, 0));
			terminal_write(grid->terminal, piece->ink, piece->rest, bytes);
		}
		blanks += piece->to_right ? 0 : slack;
		piece->rest = after_line(piece->rest, bytes);
		more |= *piece->rest;
	}
	fputc('\n', grid->terminal->out);
	return more;
}

static size_t position(const struct grid *grid)
{
	return grid->terminal->marks ? (size_t)ftell(grid->terminal->out) : 0;
}

static struct error *mark_row(struct grid *grid, size_t row, size_t start)
{
	grid->mark.row = row;
	grid->mark.start = start;
	grid->mark.end = position(grid);
	TRY_ALLOC(!grid->terminal->marks || vec_push(&grid->terminal->marks->list, grid->mark));
	return NULL;
}

static struct error *print_titles(struct grid *grid)
{
	CLEANUP(pieces_clear) struct pieces pieces = { 0 };
	bool any = false;
	VEC_FOREACH(lane, &grid->lanes.list) {
		const char *title = lane->is_bar ? "" : lane->column->title;
		any |= *title;
		TRY(add_piece(&pieces, lane, strdup(title), INK_BOLD));
	}
	grid->mark = (struct row_mark){ grid->table, .titles = position(grid), .has_titles = any };
	VEC_FOREACH(lane, &grid->lanes.list)
		grid->mark.columns |= lane->index < 64 ? UINT64_C(1) << lane->index : 0;
	while (any)
		any = print_line(grid, &pieces);
	return NULL;
}

static void print_rule(const struct grid *grid, const char *text)
{
	const struct terminal *terminal = grid->terminal;
	const char *dash = terminal->width ? "─" : "-";
	size_t width = terminal->width ? MIN(grid->width, terminal->width) : PLAIN_RULE_WIDTH;
	size_t around = strlen(" -- ") + 1;
	size_t bytes =
		terminal->width ? bytes_within(text, terminal->width - around) : strlen(text);
	fputc(' ', terminal->out);
	terminal_repeat(terminal, INK_DIM, dash, 2);
	fputc(' ', terminal->out);
	terminal_write(terminal, INK_COOL, text, bytes);
	if (width > around + width_of(text)) {
		fputc(' ', terminal->out);
		terminal_repeat(terminal, INK_DIM, dash, width - around - width_of(text));
	}
	fputc('\n', terminal->out);
}

static void print_asides(const struct grid *grid, size_t row, enum column_kind kind)
{
	for (size_t i = 0; i < grid->table->columns.count; i++) {
		const struct column *column = &grid->table->columns.items[i];
		struct db_value value = table_row(grid->table, row)[i];
		if (column->kind != kind || column->flags & DATA_ONLY || value.type != SQLITE_TEXT)
			continue;
		if (kind == COLUMN_HEADING)
			print_rule(grid, value.text);
		else if (kind == COLUMN_SOURCE)
			terminal_source(grid->terminal, SOURCE_INDENT, value.text);
		else
			terminal_paragraph(grid->terminal,
					   column->flags & DIM ? INK_DIM : INK_PLAIN, DETAIL_INDENT,
					   value.text);
	}
}

static bool has_lane(const struct grid *grid, size_t index)
{
	VEC_FOREACH(lane, &grid->lanes.list)
		if (lane->index == index)
			return true;
	return false;
}

static struct error *print_spills(const struct grid *grid, size_t row)
{
	AUTO_FREE char *spills = strdup("");
	for (size_t i = 0; i < grid->table->columns.count; i++) {
		const struct column *column = &grid->table->columns.items[i];
		struct db_value value = table_row(grid->table, row)[i];
		if (!(column->flags & SPILLS) || value.type == SQLITE_NULL || has_lane(grid, i))
			continue;
		AUTO_FREE char *text = lane_text(grid, &(struct lane){ column }, value);
		spills = phrase_append(spills, value.type == SQLITE_TEXT ? " · " : " ", text);
	}
	TRY_ALLOC(spills);
	terminal_paragraph(grid->terminal, INK_COOL, SPILL_LEAD, spills);
	return NULL;
}

static struct error *print_row(struct grid *grid, size_t row)
{
	CLEANUP(pieces_clear) struct pieces pieces = { 0 };
	VEC_FOREACH(lane, &grid->lanes.list) {
		struct db_value value = table_row(grid->table, row)[lane->index];
		TRY(add_piece(&pieces, lane, lane_text(grid, lane, value), ink_of(lane, value)));
	}
	print_asides(grid, row, COLUMN_HEADING);
	size_t start = position(grid);
	while (print_line(grid, &pieces))
		;
	TRY(print_spills(grid, row));
	print_asides(grid, row, COLUMN_DETAIL);
	print_asides(grid, row, COLUMN_SOURCE);
	return mark_row(grid, row, start);
}

struct error *grid_print(const struct terminal *terminal, const struct table *table, bool verbatim)
{
	CLEANUP(grid_clear) struct grid grid = { terminal, table };
	TRY(choose_rows(&grid));
	TRY(choose_lanes(&grid, verbatim));
	if (terminal->width && !verbatim)
		lanes_fit(&grid.lanes, terminal->width);
	VEC_FOREACH(lane, &grid.lanes.list)
		grid.width += lane->gap + lane->width;
	TRY(print_titles(&grid));
	VEC_FOREACH(row, &grid.rows)
		TRY(print_row(&grid, *row));
	size_t hidden = table->row_count + table->rows_cut - grid.rows.count;
	if (!hidden)
		return NULL;
	AUTO_FREE char *line =
		text_format("and %s more (%s shows them)", format_count((int64_t)hidden).text,
			    !terminal->marks			     ? "--top N"
			    : table->screen_rows >= MOST_SCREEN_ROWS ? "a search"
								     : "Enter");
	TRY_ALLOC(line);
	size_t start = position(&grid);
	terminal_paragraph(terminal, INK_DIM, DETAIL_INDENT, line);
	return mark_row(&grid, table->row_count, start);
}
