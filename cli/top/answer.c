#include "cli/top/answer.h"

#include <inttypes.h>

#include "cli/render/terminal.h"
#include "cli/top/answer.sql.h"

struct answer *answer_create(void)
{
	struct answer *answer = calloc(1, sizeof(*answer));
	if (answer)
		answer->objects = MAP_OF(struct mentioned_object, id);
	return answer;
}

void answer_free(struct answer *answer)
{
	if (!answer)
		return;
	document_clear(&answer->document);
	MAP_FOREACH(struct mentioned_object, object, &answer->objects) {
		free(object->identity);
		free(object->label);
	}
	map_clear(&answer->objects);
	free(answer);
}

static struct error *mention(struct db *db, int64_t id, struct answer *answer)
{
	if (!id || map_find(&answer->objects, &id))
		return NULL;
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_object_names, DB_INT(id)));
	if (!db_next(&rows))
		return db_rows_error(&rows);
	struct mentioned_object *object = map_insert(&answer->objects, &id, NULL);
	TRY_ALLOC(object && (object->identity = strdup(db_text(&rows, "identity") ?: "")) &&
		  (object->label = strdup(db_text(&rows, "label") ?: "")));
	return NULL;
}

/* Without types, most finders cannot look, and that they found nothing means nothing. */
static struct error *own_up_to_roughness(struct document *document)
{
	struct table *findings = document_table(document, "findings");
	if (findings)
		findings->data_only = true;
	notes_clear(&document->notes);
	return notes_add(
		&document->warnings,
		"Debug information is still being read. Until then, names are from symbols, and there are no types or findings.");
}

/* Where there is no room for both, a live view needs the pattern more than the site. */
static void prefer_pattern(const struct document *document)
{
	const struct table *table = document_table(document, MAIN_TABLE);
	struct column *pattern = table ? table_column(table, "shown_pattern") : NULL;
	struct column *site = pattern ? table_column(table, "allocated_in") : NULL;
	if (site)
		site->spare = TAKE_OR(pattern->spare, 0);
}

static struct error *build(const struct scene *scene, const struct report_terms *terms,
			   const struct question *question, struct answer *answer)
{
	const struct focus *focus = &question->focus;
	struct filter filter = terms->filter;
	focus_apply(focus, &filter);
	char selector[24];
	AUTO(report_close) struct report *report = NULL;
	bool has_object = focus->values[FOCUS_OBJECT];
	TRY(report_open(scene->db, has_object ? NULL : &filter, terms->metric, &report));
	if (has_object) {
		int64_t id;
		TRY(db_integer(scene->db, &id, sql_find_again, DB_TEXT(focus->values[FOCUS_OBJECT]),
			       DB_TEXT(focus->object_label)));
		if (!id)
			return notes_add(
				&answer->document.warnings,
				"These seconds have no sample in %s. If its name has changed, Esc leads back to it.",
				focus->object_label);
		snprintf(selector, sizeof(selector), "#%" PRId64, id);
		filter.object = selector;
		TRY(report_refilter(report, &filter));
		report->filter.object = focus->object_label; /* from here on it is only shown */
	}
	report->wishes = (struct view_wishes){ question->wants_all_rows ? MOST_SCREEN_ROWS : 0,
					       .for_screen = true,
					       .has_keys = true,
					       .is_live = scene->stretch,
					       .assembly = question->wants_assembly,
					       .symfs = terms->symfs,
					       .input = terms->input };
	TRY(view_build(question->view, report, NULL, &answer->document));
	prefer_pattern(&answer->document);
	VEC_FOREACH(table, &answer->document.tables)
		for (size_t row = 0; row < (*table)->row_count; row++)
			TRY(mention(scene->db, table_int(*table, row, "object_id"), answer));
	return NULL;
}

struct error *answer_find(const struct scene *scene, const struct report_terms *terms,
			  const struct question *question, struct answer **out)
{
	AUTO(answer_free) struct answer *answer = answer_create();
	TRY_ALLOC(answer);
	if (scene->stretch) {
		answer->from_ns = scene->stretch->from_ns;
		answer->to_ns = scene->stretch->to_ns;
	}
	struct error *error = build(scene, terms, question, answer);
	if (error) {
		document_clear(&answer->document);
		struct error *worse = notes_add(&answer->document.warnings, "%s", error->message);
		error_free(error);
		TRY(worse);
	}
	if (scene->is_rough)
		TRY(own_up_to_roughness(&answer->document));
	*out = TAKE(answer);
	return NULL;
}
