#include "analyzer/diagnose/trial/suggestion.h"

#include "analyzer/diagnose/trial/suggestion.sql.h"
#include "analyzer/query/phrase.h"

struct error *suggestion_objects(struct report *report, const struct finding *finding,
				 fixables *objects)
{
	if (!finding->fix)
		return NULL;
	struct fix fix;
	TRY(fix_parse(finding->fix, &fix));
	AUTO_FREE char *own_id = phrase_append_id(strdup(""), finding->object_id);
	TRY_ALLOC(own_id);
	CLEANUP(fixables_clear) fixables all = { 0 };
	TRY(fixables_read(report, finding->fixed_ids ?: own_id, &all));
	TRY_ALLOC(vec_reserve(objects, objects->count + all.count));
	VEC_FOREACH(object, &all)
		if (!fixable_obstacle(object, fix.kind))
			objects->items[objects->count++] = TAKE_OR(*object, (struct fixable){ 0 });
	return NULL;
}

static char *spell_options(const struct finding *finding, const fixables *objects,
			   const char *input)
{
	AUTO_FREE char *file = input ? text_quote(input) : NULL;
	char *options = !input ? strdup("") : file ? text_format("-i %s", file) : NULL;
	options = phrase_append(phrase_append(options, " ", "--fix"), " ", finding->fix);
	/* A report has one such finding at most, and it may have many sites. */
	if (text_equal(finding->fix, fix_kind_names[FIX_KEEP_FREED]))
		return options;
	VEC_FOREACH(object, objects) {
		AUTO_FREE char *option = object_labels_option(object->id, object->label);
		options = phrase_append(options, " ", option);
	}
	return options;
}

struct error *suggestion_command(struct report *report, const struct finding *finding,
				 char **command)
{
	CLEANUP(fixables_clear) fixables objects = { 0 };
	TRY(suggestion_objects(report, finding, &objects));
	if (!objects.count)
		return NULL;
	AUTO_FREE char *options = spell_options(finding, &objects, report->wishes.input);
	TRY_ALLOC(options);
	AUTO_ROWS struct db_rows row = { 0 };
	TRY(db_query(report->db, &row, sql_plain_command));
	TRY_ALLOC(*command = text_format("loadstone try %s -- %s", options,
					 db_next(&row) ? db_text(&row, "command") : "COMMAND"));
	return db_rows_error(&row);
}
