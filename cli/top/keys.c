#include "cli/top/keys.h"

#include "base/number.h"
#include "base/text.h"
#include "cli/top/drawing.h"
#include "cli/top/viewport.h"

static const struct {
	const char *keys, *effect;
} key_list[] = {
	{ "Up Down j k", "choose a row; also PgUp, PgDn, Home and End" },
	{ "Enter Right", "open its object, function or thread, or go on to the next view" },
	{ "Esc Left", "undo a search or a sort, or else go back" },
	{ "Tab Shift-Tab", "the next and the previous view of the same samples" },
	{ "s > <", "sort by the next column, and by the previous one" },
	{ "r", "reverse the order" },
	{ "/", "show only the rows that hold a text" },
	{ "a", "with annotate: show the assembly too" },
	{ "p Space", "pause the screen, or go on; sampling continues" },
	{ "w", "save the seconds that are shown as a capture" },
	{ "o", "show what a launched program has printed" },
	{ "Ctrl-L", "draw the screen again" },
	{ "? h", "list the keys" },
	{ "q Ctrl-C", "quit; a launched program is ended, and an attached one runs on" },
};

void keys_explain(FILE *out)
{
	fputs("\nKeys:\n", out);
	for (size_t i = 0; i < COUNT_OF(key_list); i++)
		fprintf(out, "  %-14s %s\n", key_list[i].keys, key_list[i].effect);
}

static void tell(struct browser *browser, const char *message)
{
	snprintf(browser->message, sizeof(browser->message), "%s", message);
}

static void go_back(struct browser *browser)
{
	if (browser->screen == browser->output_screen)
		browser->output_screen = NULL;
	if (browser->screen->outer)
		screen_pop(&browser->screen);
}

/* Opens a screen that is no report in place of any other such. Its key also closes it. */
static struct error *toggle_aside(struct browser *browser, const char *name, bool *is_open)
{
	*is_open = browser->screen->question.view || !text_equal(browser->screen->name, name);
	if (!browser->screen->question.view)
		go_back(browser);
	if (!*is_open)
		return NULL;
	TRY(screen_push(&browser->screen, NULL, name));
	return viewport_paint(browser->screen, drawing_look(), drawing_height());
}

static struct error *list_keys(struct browser *browser)
{
	static const struct column columns[] = { { "key" }, { "effect", COLUMN_PROSE }, { 0 } };
	bool is_open;
	TRY(toggle_aside(browser, "keys", &is_open));
	if (!is_open)
		return NULL;
	AUTO(answer_free) struct answer *answer = answer_create();
	TRY_ALLOC(answer);
	struct table *table;
	TRY(document_add_table(&answer->document, MAIN_TABLE, columns, &table));
	for (size_t i = 0; i < COUNT_OF(key_list); i++)
		TRY(table_add(table, { "key", DB_TEXT(key_list[i].keys) },
			      { "effect", DB_TEXT(key_list[i].effect) }));
	return viewport_show(browser->screen, TAKE(answer));
}

static struct error *show_output(struct browser *browser)
{
	bool is_open = false;
	if (browser->program)
		TRY(toggle_aside(browser, "output", &is_open));
	else
		tell(browser, "no program was launched, so there is no output");
	if (is_open)
		browser->output_screen = browser->screen;
	return NULL;
}

static void edit(char *text, int key)
{
	size_t length = strlen(text);
	if (key == PRESSED_CTRL_U)
		length = 0;
	else if (key == PRESSED_BACKSPACE)
		while (length && (text[--length] & 0xc0) == 0x80)
			;
	else if (key >= ' ' && key <= UINT8_MAX && length < TYPED_BYTES - 1)
		text[length++] = (char)key;
	text[length] = 0;
}

static void type_search(struct browser *browser, int key)
{
	struct screen *screen = browser->screen;
	if (key == PRESSED_ENTER || key == PRESSED_ESCAPE || key == PRESSED_UP ||
	    key == PRESSED_DOWN)
		browser->prompt = PROMPT_NONE;
	edit(screen->arrangement.search, key == PRESSED_ESCAPE ? PRESSED_CTRL_U : key);
	viewport_go_to_start(screen);
}

static void type_path(struct browser *browser, int key)
{
	/* The name on offer gives way to the first character that is typed. */
	if (key != PRESSED_OTHER && TAKE_OR(browser->path_is_offer, false) && key >= ' ' &&
	    key != PRESSED_BACKSPACE && key <= UINT8_MAX)
		*browser->path = 0;
	edit(browser->path, key);
	if (key != PRESSED_ENTER && key != PRESSED_ESCAPE)
		return;
	browser->prompt = PROMPT_NONE;
	text_trim(browser->path);
	browser->wants_save = key == PRESSED_ENTER && *browser->path;
}

static void undo_or_go_back(struct browser *browser)
{
	struct arrangement *arrangement = &browser->screen->arrangement;
	if (*arrangement->search)
		*arrangement->search = 0;
	else if (*arrangement->sort_key)
		*arrangement->sort_key = 0;
	else
		go_back(browser);
}

static void pause_or_save(struct browser *browser, int key)
{
	if (!browser->feed)
		tell(browser, "this is a saved capture, which does not change");
	else if (key != 'w')
		browser->wants_pause = !browser->wants_pause;
	else if (!browser->scene.db)
		tell(browser, "there is nothing to save yet");
	else
		browser->path_is_offer = (browser->prompt = PROMPT_SAVE);
}

/* False for a key that does not move the cursor. */
static bool move_cursor(struct screen *screen, int key)
{
	ptrdiff_t page = (ptrdiff_t)MAX(screen->height, (size_t)3) - 2;
	const ptrdiff_t steps[][2] = {
		{ PRESSED_UP, -1 },
		{ 'k', -1 },
		{ PRESSED_DOWN, 1 },
		{ 'j', 1 },
		{ PRESSED_PAGE_UP, -page },
		{ PRESSED_PAGE_DOWN, page },
		{ PRESSED_HOME, -PTRDIFF_MAX },
		{ 'g', -PTRDIFF_MAX },
		{ PRESSED_END, PTRDIFF_MAX },
		{ 'G', PTRDIFF_MAX },
	};
	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		if (key == steps[i][0]) {
			viewport_move(screen, steps[i][1]);
			return true;
		}
	}
	return false;
}

static struct error *command(struct browser *browser, int key)
{
	switch (key) {
	case PRESSED_ENTER:
	case PRESSED_RIGHT:
		return screen_enter(&browser->screen);
	case PRESSED_ESCAPE:
		undo_or_go_back(browser);
		break;
	case PRESSED_LEFT:
	case PRESSED_BACKSPACE:
		go_back(browser);
		break;
	case PRESSED_TAB:
	case PRESSED_BACK_TAB:
		screen_turn_tab(browser->screen, key == PRESSED_TAB ? 1 : -1);
		break;
	case 's':
	case '>':
	case '<':
		viewport_sort(browser->screen, key == '<' ? -1 : 1);
		break;
	case 'r':
		viewport_reverse(browser->screen);
		break;
	case 'a':
		if (browser->screen->question.view && browser->screen->question.view->reads_code)
			screen_toggle_assembly(browser->screen);
		else
			tell(browser, "a shows assembly in the view annotate; Tab leads there");
		break;
	case '/':
		browser->prompt = PROMPT_SEARCH;
		*browser->screen->arrangement.search = 0;
		break;
	case 'p':
	case ' ':
	case 'w':
		pause_or_save(browser, key);
		break;
	case 'o':
		return show_output(browser);
	case '?':
	case 'h':
	case PRESSED_F1:
		return list_keys(browser);
	case PRESSED_CTRL_L:
		drawing_wipe();
		break;
	case 'q':
	case 'Q':
		browser->must_quit = true;
		break;
	case PRESSED_OTHER:
		break;
	default:
		tell(browser, "that key does nothing; ? lists the keys, and q quits");
	}
	return NULL;
}

struct error *keys_press(struct browser *browser, int key)
{
	if (key != PRESSED_OTHER)
		*browser->message = 0;
	if (browser->prompt == PROMPT_SEARCH)
		type_search(browser, key);
	else if (browser->prompt == PROMPT_SAVE)
		type_path(browser, key);
	else if (move_cursor(browser->screen, key))
		return NULL;
	else
		TRY(command(browser, key));
	return viewport_paint(browser->screen, drawing_look(), drawing_height());
}
