#include "cli/top/viewport.h"

#include "base/number.h"
#include "base/text.h"

static size_t last_first_line(const struct screen *screen)
{
	return screen->canvas.lines.count - MIN(screen->canvas.lines.count, screen->height);
}

static bool is_visible(const struct screen *screen, const struct row_mark *mark)
{
	return mark->start >= screen->first_line &&
	       mark->start < screen->first_line + screen->height;
}

/* One line above it stays free, as the column titles cover the first once they scroll off. */
static void reveal(struct screen *screen, const struct row_mark *mark)
{
	if (mark->end > screen->first_line + screen->height)
		screen->first_line = mark->end - screen->height;
	screen->first_line = MIN(screen->first_line, mark->start - MIN(mark->start, (size_t)1));
}

static struct error *paint(struct screen *screen)
{
	TRY(canvas_paint(&screen->canvas, &screen->answer->document, &screen->arrangement,
			 screen->look, screen->height));
	screen->cursor = MIN(screen->cursor, MAX(screen->canvas.marks.list.count, (size_t)1) - 1);
	screen->first_line = MIN(screen->first_line, last_first_line(screen));
	return NULL;
}

struct error *viewport_paint(struct screen *screen, struct terminal look, size_t height)
{
	const struct row_mark *mark = screen_row(screen);
	bool keeps_in_sight = mark && screen->was_moved && is_visible(screen, mark);
	screen->look = look;
	screen->height = height;
	if (!screen->answer)
		return NULL;
	TRY(paint(screen));
	if (keeps_in_sight && screen_row(screen))
		reveal(screen, screen_row(screen));
	return NULL;
}

static bool are_equal(struct db_value a, struct db_value b)
{
	return a.type == b.type && (a.type == SQLITE_TEXT ? text_equal(a.text, b.text)
							  : value_as_real(a) == value_as_real(b));
}

/* A row as it stands in an answer. */
struct answer_row {
	const struct answer *answer;
	const struct row_mark *mark;
};

static bool have_one_subject(struct answer_row a, struct answer_row b)
{
	struct subject ours, theirs;
	bool has_one = focus_find_subject(a.mark->table, a.mark->row, &ours);
	if (has_one != focus_find_subject(b.mark->table, b.mark->row, &theirs))
		return false;
	if (!has_one || ours.part != theirs.part)
		return !has_one;
	if (ours.part != FOCUS_OBJECT)
		return are_equal(ours.value, theirs.value);
	const struct mentioned_object *one = map_find(&a.answer->objects, &ours.value.integer);
	const struct mentioned_object *other = map_find(&b.answer->objects, &theirs.value.integer);
	return one && other &&
	       (text_equal(one->identity, other->identity) || text_equal(one->label, other->label));
}

/* 0 unless they are about one thing; then higher for each name or place that they share. */
static size_t likeness(struct answer_row a, struct answer_row b)
{
	const struct table *ours = a.mark->table, *theirs = b.mark->table;
	if (!text_equal(ours->key, theirs->key) ||
	    (a.mark->row == ours->row_count) != (b.mark->row == theirs->row_count) ||
	    !have_one_subject(a, b))
		return 0;
	size_t score = 1;
	VEC_FOREACH(column, &ours->columns)
		score += column->kind <= COLUMN_NUMBER &&
			 are_equal(table_get(ours, a.mark->row, column->key),
				   table_get(theirs, b.mark->row, column->key));
	return score;
}

static void follow(struct screen *screen, struct answer_row old)
{
	const struct row_marks *marks = &screen->canvas.marks;
	const struct row_mark *now = screen_row(screen);
	size_t best = now ? likeness(old, (struct answer_row){ screen->answer, now }) : 0;
	for (size_t i = 0; i < marks->list.count; i++) {
		size_t score =
			likeness(old, (struct answer_row){ screen->answer, &marks->list.items[i] });
		if (score > best) {
			best = score;
			screen->cursor = i;
		}
	}
}

static void choose_hottest(struct screen *screen)
{
	const char *key = screen->answer->document.csv_table ?: MAIN_TABLE;
	double most = -1;
	VEC_FOREACH(mark, &screen->canvas.marks.list) {
		double share = table_real(mark->table, mark->row, "share");
		if (text_equal(mark->table->key, key) && share > most) {
			most = share;
			screen->cursor = (size_t)(mark - screen->canvas.marks.list.items);
		}
	}
}

struct error *viewport_show(struct screen *screen, struct answer *answer)
{
	const struct row_mark *mark = screen_row(screen);
	bool keeps_in_sight = !screen->was_moved || (mark && is_visible(screen, mark));
	AUTO(answer_free) struct answer *old_answer = TAKE_OR(screen->answer, answer);
	CLEANUP(canvas_clear) struct canvas old = screen->canvas;
	screen->canvas = (struct canvas){ 0 };
	size_t old_cursor = screen->cursor;
	TRY(paint(screen));
	if (!screen->was_moved && !*screen->arrangement.sort_key)
		choose_hottest(screen);
	else if (screen->was_moved && mark)
		follow(screen,
		       (struct answer_row){ old_answer, &old.marks.list.items[old_cursor] });
	if (keeps_in_sight && screen_row(screen))
		reveal(screen, screen_row(screen));
	return NULL;
}

static bool step_down(struct screen *screen)
{
	const struct row_mark *mark = screen_row(screen);
	if (mark && screen->cursor + 1 < screen->canvas.marks.list.count &&
	    mark[1].start <= screen->first_line + screen->height) {
		screen->cursor++;
		reveal(screen, mark + 1);
		return true;
	}
	return screen->first_line < last_first_line(screen) && ++screen->first_line;
}

static bool step_up(struct screen *screen)
{
	const struct row_mark *mark = screen_row(screen);
	if (mark && screen->cursor && mark[-1].end > screen->first_line) {
		screen->cursor--;
		reveal(screen, mark - 1);
		return true;
	}
	return screen->first_line && screen->first_line--;
}

void viewport_move(struct screen *screen, ptrdiff_t steps)
{
	screen->was_moved = true;
	for (; steps > 0 && step_down(screen);)
		steps--;
	for (; steps < 0 && step_up(screen);)
		steps++;
}

void viewport_go_to_start(struct screen *screen)
{
	screen->cursor = screen->first_line = 0;
	screen->was_moved = false;
}

static void sort_by(struct arrangement *arrangement, const char *key)
{
	snprintf(arrangement->sort_key, sizeof(arrangement->sort_key), "%s", key);
	arrangement->is_reversed = false;
}

void viewport_sort(struct screen *screen, int step)
{
	const struct row_mark *mark = screen_row(screen);
	if (!mark)
		return;
	struct arrangement *arrangement = &screen->arrangement;
	const struct column *columns = mark->table->columns.items;
	const struct column *present = table_column(mark->table, arrangement->sort_key);
	ptrdiff_t count = (ptrdiff_t)MIN(mark->table->columns.count, (size_t)64);
	ptrdiff_t at = present ? present - columns : step > 0 ? -1 : count;
	/* A ranking is in the order of its first column already. */
	do
		at += step;
	while (at >= 0 && at < count &&
	       !(mark->columns >> at & 1 && *columns[at].title &&
		 (at || !mark->table->screen_rows)));
	sort_by(arrangement, at >= 0 && at < count ? columns[at].key : "");
}

void viewport_reverse(struct screen *screen)
{
	struct arrangement *arrangement = &screen->arrangement;
	const struct row_mark *mark = screen_row(screen);
	if (mark && mark->columns && !*arrangement->sort_key)
		sort_by(arrangement,
			mark->table->columns.items[__builtin_ctzll(mark->columns)].key);
	arrangement->is_reversed = !arrangement->is_reversed;
}

const struct column *viewport_sorted_by(const struct screen *screen)
{
	const struct column *column = NULL;
	VEC_FOREACH(table, &screen->canvas.tables)
		column = column ?: table_column(table, screen->arrangement.sort_key);
	return column;
}
