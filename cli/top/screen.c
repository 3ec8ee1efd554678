#include "cli/top/screen.h"

#include "analyzer/query/cell_text.h"
#include "base/number.h"
#include "base/text.h"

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

/* What Enter does. */
struct way_in {
	const struct view *view;    /* that it opens; NULL for none */
	const struct row_mark *row; /* whose subject it adds to the focus; or NULL */
	struct subject subject;
	bool shows_all_rows;
};

static bool is_in_focus(const struct focus *focus, const struct subject *subject)
{
	return focus->values[subject->part] ||
	       (subject->part == FOCUS_TYPE && focus->values[FOCUS_OBJECT]);
}

static bool is_task(const struct subject *subject)
{
	return subject->part == FOCUS_THREAD || subject->part == FOCUS_PROCESS;
}

static const struct view *view_of_subject(const struct question *from, const struct row_mark *mark,
					  const struct subject *subject)
{
	if (is_task(subject) && from->focus.values[FOCUS_OBJECT])
		return neighbour(from->view, 1);
	bool lacks_fields = table_column(mark->table, "hottest") &&
			    !table_text(mark->table, mark->row, "hottest") &&
			    !table_text(mark->table, mark->row, "type");
	return view_find(lacks_fields ? "code" : subject->view);
}

static struct way_in plan_entry(const struct screen *screen)
{
	const struct question *question = &screen->question;
	const struct row_mark *mark = screen_row(screen);
	struct way_in entry = { 0 };
	if (!question->view || !screen->answer)
		return entry;
	if (mark && mark->row == mark->table->row_count)
		return (struct way_in){ .shows_all_rows =
						mark->table->screen_rows < MOST_SCREEN_ROWS };
	entry.view = mark ? view_of_finding(mark) : NULL;
	const struct view *next = neighbour(question->view, 1);
	if (mark && focus_find_subject(mark->table, mark->row, &entry.subject) &&
	    !is_in_focus(&question->focus, &entry.subject)) {
		entry.row = mark;
		entry.view = entry.view ?: view_of_subject(question, mark, &entry.subject);
	} else if (!entry.view && screen->outer && is_on_tour(question->view) && is_on_tour(next)) {
		entry.view = next;
	}
	return entry;
}

const char *screen_describe_entry(const struct screen *screen)
{
	struct way_in entry = plan_entry(screen);
	return entry.shows_all_rows ? "all rows" : entry.view ? entry.view->name : NULL;
}

static struct error *enter_object(struct screen **top, const struct way_in *entry)
{
	const struct mentioned_object *object =
		map_find(&(*top)->answer->objects, &entry->subject.value.integer);
	if (!object)
		return NULL;
	TRY(screen_push(top, entry->view, object->label));
	struct focus *focus = &(*top)->question.focus;
	TRY_ALLOC((focus->values[FOCUS_OBJECT] = strdup(object->identity)) &&
		  (focus->object_label = strdup(object->label)));
	return NULL;
}

static struct error *enter_other(struct screen **top, const struct way_in *entry)
{
	const struct row_mark *mark = entry->row;
	AUTO_FREE char *value = text_of(entry->subject.value);
	AUTO_FREE char *name = value ? text_format("%s%s", entry->subject.lead, value) : NULL;
	TRY_ALLOC(name);
	TRY(screen_push(top, entry->view, name));
	char **values = (*top)->question.focus.values;
	values[entry->subject.part] = TAKE(value);
	/* Only the rows of a merged capture show their recording. */
	if (is_task(&entry->subject) && table_text(mark->table, mark->row, "recording") &&
	    !values[FOCUS_RECORDING])
		TRY_ALLOC(values[FOCUS_RECORDING] =
				  text_of(table_get(mark->table, mark->row, "capture_id")));
	return NULL;
}

struct error *screen_enter(struct screen **top)
{
	struct screen *screen = *top;
	struct way_in entry = plan_entry(screen);
	if (entry.shows_all_rows) {
		screen->question.wants_all_rows = screen->arrangement.shows_all_rows = true;
		screen->serial = ++last_serial;
	}
	if (entry.row)
		return (entry.subject.part == FOCUS_OBJECT ? enter_object : enter_other)(top,
											 &entry);
	return entry.view ? screen_push(top, entry.view, NULL) : NULL;
}
