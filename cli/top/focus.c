#include "cli/top/focus.h"

#include "base/number.h"
#include "base/text.h"

static const struct {
	const char *column;
	const char *rather; /* another column, which has the value that a filter takes */
	struct subject subject;
} subjects[] = {
	{ "object_id", NULL, { FOCUS_OBJECT, "fields", "" } },
	{ "type", NULL, { FOCUS_TYPE, "layout", "" } },
	{ "function", "own_function", { FOCUS_FUNCTION, "annotate", "" } },
	{ "thread_id", "tid", { FOCUS_THREAD, "summary", "thread " } },
	{ "pid", NULL, { FOCUS_PROCESS, "summary", "process " } },
	{ "program", NULL, { FOCUS_PROGRAM, "summary", "" } },
};

struct error *focus_copy(const struct focus *focus, struct focus *copy)
{
	for (enum focus_part part = 0; part < FOCUS_PARTS; part++)
		TRY_ALLOC(!focus->values[part] ||
			  (copy->values[part] = strdup(focus->values[part])));
	TRY_ALLOC(!focus->object_label || (copy->object_label = strdup(focus->object_label)));
	return NULL;
}

void focus_clear(struct focus *focus)
{
	for (enum focus_part part = 0; part < FOCUS_PARTS; part++)
		free(TAKE(focus->values[part]));
	free(TAKE(focus->object_label));
}

void focus_apply(const struct focus *focus, struct filter *filter)
{
	filter->type = focus->values[FOCUS_TYPE] ?: filter->type;
	filter->function = focus->values[FOCUS_FUNCTION] ?: filter->function;
	filter->tids = focus->values[FOCUS_THREAD] ?: filter->tids;
	filter->pids = focus->values[FOCUS_PROCESS] ?: filter->pids;
	filter->program = focus->values[FOCUS_PROGRAM] ?: filter->program;
	filter->captures = focus->values[FOCUS_RECORDING] ?: filter->captures;
}

static struct db_value cell(const struct table *table, size_t row, const char *key)
{
	struct db_value value = key ? table_get(table, row, key) : DB_NULL;
	return value.type == SQLITE_TEXT && !value.text ? DB_NULL : value;
}

bool focus_find_subject(const struct table *table, size_t row, struct subject *subject)
{
	VEC_FOREACH(column, &table->columns) {
		for (size_t i = 0; i < COUNT_OF(subjects); i++) {
			if (!text_equal(column->key, subjects[i].column))
				continue;
			*subject = subjects[i].subject;
			subject->value = cell(table, row, subjects[i].rather);
			if (subject->value.type == SQLITE_NULL)
				subject->value = cell(table, row, column->key);
			if (subject->value.type != SQLITE_NULL)
				return true;
		}
	}
	return false;
}
