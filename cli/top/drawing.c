#include "cli/top/drawing.h"

#include <curses.h>
#include <langinfo.h>

#include "base/number.h"
#include "base/text.h"

enum {
	HEAD_LINES = 2,
	FOOT_LINES = 1,
	LEAST_COLUMNS = 20,
};

#define CRUMB_GAP " > "
#define OMITTED ".." CRUMB_GAP

static attr_t inks[INK_COUNT] = { [INK_BOLD] = A_BOLD, [INK_DIM] = A_DIM };

void drawing_start(void)
{
	static const short colours[INK_COUNT] = { [INK_WARNING] = COLOR_YELLOW,
						  [INK_HOT] = COLOR_RED,
						  [INK_WARM] = COLOR_YELLOW,
						  [INK_COOL] = COLOR_CYAN };
	if (!terminal_wants_colour() || !has_colors() || start_color() == ERR)
		return;
	short background = use_default_colors() == OK ? -1 : COLOR_BLACK;
	for (int ink = 0; ink < INK_COUNT; ink++)
		if (colours[ink] && init_pair((short)ink, colours[ink], background) == OK)
			inks[ink] = COLOR_PAIR(ink);
}

static bool is_ascii(void)
{
	return !text_equal(nl_langinfo(CODESET), "UTF-8");
}

struct terminal drawing_look(void)
{
	return (struct terminal){ .width = (size_t)MAX(COLS, LEAST_COLUMNS), .ascii = is_ascii() };
}

size_t drawing_height(void)
{
	return (size_t)MAX(LINES - HEAD_LINES - FOOT_LINES, 1);
}

/* Writes printable text and tabs at the cursor, as far as the line goes. False if it is full. */
static bool put(const char *text, size_t bytes)
{
	int line = getcury(stdscr);
	bool ascii = is_ascii();
	for (const char *end = text + bytes; text < end;) {
		size_t length = character_length(text);
		size_t width = ascii ? 1 : character_width(text);
		if (getcurx(stdscr) + (int)width > COLS)
			return false;
		bool is_added =
			ascii && length > 1 ? addch('?') == OK : addnstr(text, (int)length) == OK;
		if (!is_added || getcury(stdscr) != line)
			return false;
		text += length;
	}
	return true;
}

/* Our own words, which may quote a name. */
static void put_words(int line, int column, const char *words)
{
	AUTO_FREE char *text = strdup(words);
	if (!text || move(line, column) == ERR)
		return;
	text_make_printable(text);
	put(text, strlen(text));
}

/* In reverse, a bar would look like a gap. */
static attr_t look_of(enum ink ink, bool is_chosen)
{
	return is_chosen && ink < INK_HOT ? A_REVERSE : inks[ink];
}

static void draw_line(int line, const char *text, bool is_chosen)
{
	attrset(is_chosen ? A_REVERSE : A_NORMAL);
	mvhline(line, 0, ' ' | (is_chosen ? A_REVERSE : A_NORMAL), COLS);
	for (size_t bytes; put(text, bytes = strcspn(text, SCREEN_INK)) && text[bytes];
	     text += bytes + 2)
		attrset(look_of(text[bytes + 1] - '0', is_chosen));
	/* For terminals that cannot reverse, and for those who read the screen by other means. */
	if (is_chosen && (mvinch(line, 0) & A_CHARTEXT) == ' ')
		addch('>' | A_REVERSE);
}

/* The title and the names of the screens up to this one. The oldest give way first. */
static char *trail(const struct screen *screen, const char *title, size_t width)
{
	char *names = strdup("");
	for (; names && screen; screen = screen->outer) {
		const char *name = screen->outer ? screen->name : title;
		if (!name)
			continue;
		char *longer = text_format("%s%s%s", name, *names ? CRUMB_GAP : "", names);
		bool is_full = *names && longer &&
			       width_of(longer) + (screen->outer ? strlen(OMITTED) : 0) > width;
		if (is_full) {
			free(longer);
			longer = text_format(OMITTED "%s", names);
		}
		free(TAKE_OR(names, longer));
		if (is_full)
			break;
	}
	if (names)
		names[bytes_within(names, width)] = 0;
	return names;
}

static void draw_heading(const struct screen *screen, const struct frame_texts *texts)
{
	attrset(A_REVERSE | A_BOLD);
	mvhline(0, 0, ' ' | A_REVERSE, COLS);
	int state_at = MAX(COLS - (int)width_of(texts->state) - 1, COLS / 3);
	AUTO_FREE char *title = trail(screen, texts->title, (size_t)MAX(state_at - 3, 0));
	put_words(0, 1, title ?: "");
	attrset(A_REVERSE);
	put_words(0, state_at - 1, " ");
	put_words(0, state_at, texts->state);
}

static void draw_tabs(const struct view *present)
{
	size_t first = 0;
	int used = 0;
	/* The tabs scroll, so that the present one and the next are in sight. */
	for (size_t i = 0; screen_tab(i) && (i < 2 || screen_tab(i - 2) != present); i++)
		for (used += (int)strlen(screen_tab(i)->name) + 2;
		     used > COLS - 2 && screen_tab(first) != present; first++)
			used -= (int)strlen(screen_tab(first)->name) + 2;
	move(1, 0);
	for (const struct view *view; (view = screen_tab(first)); first++) {
		attrset(view == present ? A_BOLD : A_DIM);
		if (view != present && getcurx(stdscr) + (int)strlen(view->name) + 4 > COLS) {
			put(" >", 2);
			return;
		}
		if (!put(view == present ? "[" : " ", 1) || !put(view->name, strlen(view->name)) ||
		    !put(view == present ? "]" : " ", 1))
			return;
	}
}

/* The line with the column titles of the table that the screen starts in; else its first line. */
static size_t top_line(const struct screen *screen)
{
	const struct row_mark *before = NULL, *chosen = screen_row(screen);
	VEC_FOREACH(mark, &screen->canvas.marks.list) {
		if (mark->start > screen->first_line)
			break;
		before = mark;
	}
	bool is_inside = before && before != chosen && before->end > screen->first_line &&
			 before->has_titles;
	return is_inside ? before->titles : screen->first_line;
}

void drawing_show(const struct screen *screen, const struct frame_texts *texts)
{
	erase();
	const struct row_mark *chosen = screen_row(screen);
	for (size_t i = 0; i < drawing_height() && (int)i + HEAD_LINES < LINES; i++) {
		size_t line = i ? screen->first_line + i : top_line(screen);
		if (line < screen->canvas.lines.count)
			draw_line((int)i + HEAD_LINES, screen->canvas.lines.items[line],
				  chosen && line == chosen->start);
	}
	draw_heading(screen, texts);
	if (screen->question.view && LINES > 1)
		draw_tabs(screen->question.view);
	attrset(texts->is_alert ? inks[INK_WARNING] | A_BOLD : texts->is_prompt ? A_BOLD : A_DIM);
	/* What is being typed is at the end. */
	const char *foot = texts->foot;
	while (texts->is_prompt && *foot && (int)width_of(foot) >= COLS)
		foot += character_length(foot);
	mvhline(LINES - 1, 0, ' ', COLS);
	put_words(LINES - 1, 0, foot);
	curs_set(texts->is_prompt);
	refresh();
}

void drawing_wipe(void)
{
	clearok(curscr, true);
}
