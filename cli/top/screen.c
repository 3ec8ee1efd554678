#include "cli/top/screen.h"

#include "base/number.h"
#include "base/text.h"
#include "cli/render/cell.h"

/* The first tabs, through which Enter leads. Any other view follows them. */
static const char *const tour[] = { DEFAULT_VIEW, "objects", "fields",	"code",
				    "annotate",	  "callers", "threads", "numa" };

static uint64_t last_serial;

static bool is_on_tour(const struct view *view)
{
	for (size_t i = 0; i < COUNT_OF(tour); i++)
		if (text_equal(view->name, tour[i]))
			return true;
	return false;
}

const struct view *screen_tab(size_t index)
{
	if (index < COUNT_OF(tour))
		return view_find(tour[index]);
	index -= COUNT_OF(tour);
	for (const struct view *const *view = views; *view; view++)
		if (!is_on_tour(*view) && !index--)
			return *view;
	return NULL;
}

static const struct view *neighbour(const struct view *view, int step)
{
	size_t count = 0, index = 0;
	for (; screen_tab(count); count++)
		index = screen_tab(count) == view ? count : index;
	return count ? screen_tab((index + count + (size_t)step) % count) : view;
}

struct error *screen_push(struct screen **top, const struct view *view, const char *name)
{
	struct screen *outer = *top, *screen = calloc(1, sizeof(*screen));
	TRY_ALLOC(screen);
	*screen = (struct screen){ outer, .question.view = view, .serial = ++last_serial };
	screen->question.wants_assembly = outer && outer->question.wants_assembly;
	*top = screen;
	TRY_ALLOC(!name || (screen->name = strdup(name)));
	return outer ? focus_copy(&outer->question.focus, &screen->question.focus) : NULL;
}

static void forget_answer(struct screen *screen)
{
	canvas_clear(&screen->canvas);
	answer_free(TAKE(screen->answer));
}

void screen_pop(struct screen **top)
{
	struct screen *screen = TAKE_OR(*top, (*top)->outer);
	forget_answer(screen);
	focus_clear(&screen->question.focus);
	free(screen->name);
	free(screen);
}

void screen_turn_tab(struct screen *screen, int step)
{
	if (!screen->question.view)
		return;
	forget_answer(screen);
	screen->question.view = neighbour(screen->question.view, step);
	screen->question.wants_all_rows = false;
	screen->serial = ++last_serial;
	screen->arrangement = (struct arrangement){ 0 };
	screen->cursor = screen->first_line = 0;
	screen->was_moved = false;
}

void screen_toggle_assembly(struct screen *screen)
{
	screen->question.wants_assembly = !screen->question.wants_assembly;
	screen->was_moved = false;
	screen->serial = ++last_serial;
}

static char *text_of(struct db_value value)
{
	return cell_text(&(struct column){ .kind = COLUMN_NUMBER }, value);
}

/* A finding names the view that says more, perhaps with options after it. */
static const struct view *view_of_finding(const struct row_mark *mark)
{
	const char *words = table_text(mark->table, mark->row, "view") ?: "";
	AUTO_FREE char *name = strndup(words, strcspn(words, " "));
	return name ? view_find(name) : NULL;
}

static struct error *enter_object(struct screen **top, const struct row_mark *mark,
				  const struct subject *subject)
{
	const struct mentioned_object *object =
		map_find(&(*top)->answer->objects, &subject->value.integer);
	if (!object)
		return NULL;
	TRY(screen_push(top, view_of_finding(mark) ?: view_find(subject->view), object->label));
	struct focus *focus = &(*top)->question.focus;
	TRY_ALLOC((focus->values[FOCUS_OBJECT] = strdup(object->identity)) &&
		  (focus->object_label = strdup(object->label)));
	return NULL;
}

static struct error *enter_other(struct screen **top, const struct row_mark *mark,
				 const struct subject *subject)
{
	const struct question *from = &(*top)->question;
	bool is_task = subject->part == FOCUS_THREAD || subject->part == FOCUS_PROCESS;
	AUTO_FREE char *value = text_of(subject->value);
	AUTO_FREE char *name = value ? text_format("%s%s", subject->lead, value) : NULL;
	TRY_ALLOC(name);
	TRY(screen_push(top,
			is_task && from->focus.values[FOCUS_OBJECT] ? neighbour(from->view, 1)
								    : view_find(subject->view),
			name));
	char **values = (*top)->question.focus.values;
	values[subject->part] = TAKE(value);
	/* Only the rows of a merged capture show their recording. */
	if (is_task && table_text(mark->table, mark->row, "recording") && !values[FOCUS_RECORDING])
		TRY_ALLOC(values[FOCUS_RECORDING] =
				  text_of(table_get(mark->table, mark->row, "capture_id")));
	return NULL;
}

static bool is_in_focus(const struct focus *focus, const struct subject *subject)
{
	return focus->values[subject->part] ||
	       (subject->part == FOCUS_TYPE && focus->values[FOCUS_OBJECT]);
}

struct error *screen_enter(struct screen **top)
{
	struct screen *screen = *top;
	const struct view *view = screen->question.view;
	const struct row_mark *mark = screen_row(screen);
	struct subject subject;
	if (!view || !screen->answer)
		return NULL;
	if (mark && mark->row == mark->table->row_count) {
		screen->question.wants_all_rows = screen->arrangement.shows_all_rows = true;
		screen->serial = ++last_serial;
		return NULL;
	}
	if (mark && focus_find_subject(mark->table, mark->row, &subject) &&
	    !is_in_focus(&screen->question.focus, &subject))
		return (subject.part == FOCUS_OBJECT ? enter_object : enter_other)(top, mark,
										   &subject);
	const struct view *next = mark ? view_of_finding(mark) : NULL;
	if (!next && screen->outer && is_on_tour(view) && is_on_tour(neighbour(view, 1)))
		next = neighbour(view, 1);
	return next ? screen_push(top, next, NULL) : NULL;
}
