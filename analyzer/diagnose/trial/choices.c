#include "analyzer/diagnose/trial/choices.h"

#include <inttypes.h>

#include "analyzer/diagnose/trial/choices.sql.h"
#include "analyzer/diagnose/trial/suggestion.h"
#include "analyzer/query/phrase.h"

#define FIX_LIST "huge-pages, align, interleave, bind=NODE or keep-freed"

enum {
	MOST_SUGGESTIONS = 5 /* each takes many runs */
};

struct chooser {
	struct report *report;
	struct findings findings;
	char *ids; /* of the objects that the user named; "" for none */
	fix_choices *choices;
	struct notes *notes;
};

static void chooser_clear(struct chooser *chooser)
{
	findings_clear(&chooser->findings);
	free(chooser->ids);
}

static struct error *add_matches(struct chooser *chooser, const char *name)
{
	struct db *db = chooser->report->db;
	TRY(filter_choose_objects(db, name));
	AUTO_ROWS struct db_rows row = { 0 };
	TRY(db_query(db, &row, sql_matches));
	if (!db_next(&row))
		return db_rows_error(&row);
	if (!db_int(&row, "count"))
		return error_new(
			"the capture has no object '%s'; `loadstone report objects` lists them",
			name);
	if (!db_int(&row, "is_one"))
		return error_new("'%s' matches %" PRId64
				 " objects, such as %s; give one by its whole name or its #ID",
				 name, db_int(&row, "count"), db_text(&row, "examples"));
	TRY_ALLOC(chooser->ids = phrase_append(chooser->ids, ",", db_text(&row, "ids")));
	return NULL;
}

/* Takes the objects. */
static struct error *add_choice(struct chooser *chooser, const struct fix *fix, fixables *objects)
{
	TRY_ALLOC(vec_push(chooser->choices, (struct fix_choice){ *fix, *objects }));
	*objects = (fixables){ 0 };
	return NULL;
}

static struct error *choose_named(struct chooser *chooser, const struct fix *fix)
{
	CLEANUP(fixables_clear) fixables objects = { 0 };
	TRY(fixables_read(chooser->report, chooser->ids, &objects));
	VEC_FOREACH(object, &objects)
		if (fixable_obstacle(object, fix->kind))
			return error_new("cannot try %s on %s: %s", fix_kind_names[fix->kind],
					 object->label, fixable_obstacle(object, fix->kind));
	return add_choice(chooser, fix, &objects);
}

static bool overlap(const fixables *a, const fixables *b)
{
	VEC_FOREACH(one, a)
		VEC_FOREACH(other, b)
			if (one->id == other->id)
				return true;
	return false;
}

static bool is_chosen(const struct chooser *chooser, const struct fix *fix, const fixables *objects)
{
	VEC_FOREACH(choice, chooser->choices)
		if (fix_equal(&choice->fix, fix) && overlap(&choice->objects, objects))
			return true;
	return false;
}

/* Either fix for remote memory suits the objects of the other. */
static bool is_akin(enum fix_kind a, enum fix_kind b)
{
	return a == b || (fix_places_nodes(a) && fix_places_nodes(b));
}

/* `wanted` is NULL for any fix. */
static struct error *choose_suggested(struct chooser *chooser, const struct fix *wanted)
{
	CLEANUP(fixables_clear) fixables named = { 0 };
	TRY(fixables_read(chooser->report, chooser->ids, &named));
	size_t before = chooser->choices->count;
	VEC_FOREACH(finding, &chooser->findings.list) {
		CLEANUP(fixables_clear) fixables objects = { 0 };
		TRY(suggestion_objects(chooser->report, finding, &objects));
		if (!objects.count || (named.count && !overlap(&named, &objects)))
			continue;
		struct fix suggested;
		TRY(fix_parse(finding->fix, &suggested));
		const struct fix *fix = wanted ?: &suggested;
		if (!is_akin(fix->kind, suggested.kind) || is_chosen(chooser, fix, &objects))
			continue;
		if (chooser->choices->count - before == MOST_SUGGESTIONS)
			return notes_add(
				chooser->notes,
				"only the first %d suggestions are tried; --object chooses another",
				MOST_SUGGESTIONS);
		TRY(named.count ? choose_named(chooser, fix) : add_choice(chooser, fix, &objects));
	}
	return NULL;
}

static struct error *choose_likeliest(struct chooser *chooser, const struct fix *fix)
{
	const char *name = fix_kind_names[fix->kind];
	bool by_churn = fix->kind == FIX_KEEP_FREED;
	const char *which = by_churn ? "the site that frees most" : "the hottest object";
	AUTO_ROWS struct db_rows row = { 0 };
	TRY(db_query(chooser->report->db, &row, sql_likeliest_objects, DB_INT(by_churn)));
	CLEANUP(fixables_clear) fixables likely = { 0 }, one = { 0 };
	TRY(db_next(&row) ? fixables_read(chooser->report, db_text(&row, "ids") ?: "", &likely)
			  : db_rows_error(&row));
	VEC_FOREACH(object, &likely) {
		if (fixable_obstacle(object, fix->kind))
			continue;
		TRY(notes_add(
			chooser->notes,
			"no finding suggests %s, so it is tried on %s, %s%s; --object chooses another",
			name, object->label, which,
			object == likely.items ? "" : " that it can apply to"));
		TRY_ALLOC(vec_push(&one, TAKE_OR(*object, (struct fixable){ 0 })));
		return add_choice(chooser, fix, &one);
	}
	if (!likely.count)
		return error_new("the capture has no object that %s could help", name);
	return error_new("cannot try %s on %s, %s: %s (--object chooses another)", name,
			 likely.items[0].label, which,
			 fixable_obstacle(&likely.items[0], fix->kind));
}

static struct error *choose_for_fix(struct chooser *chooser, const struct fix *fix)
{
	if (*chooser->ids)
		return choose_named(chooser, fix);
	size_t before = chooser->choices->count;
	TRY(choose_suggested(chooser, fix));
	return chooser->choices->count > before ? NULL : choose_likeliest(chooser, fix);
}

struct error *choices_make(struct report *report, const struct choice_request *request,
			   fix_choices *choices, struct notes *notes)
{
	CLEANUP(chooser_clear)
	struct chooser chooser = { report, .ids = strdup(""), .choices = choices, .notes = notes };
	TRY_ALLOC(chooser.ids);
	if (!request->fix_count || !request->object_count)
		TRY(findings_collect(report, &chooser.findings));
	for (size_t i = 0; i < request->object_count; i++)
		TRY(add_matches(&chooser, request->objects[i]));
	for (size_t i = 0; i < request->fix_count; i++)
		TRY(choose_for_fix(&chooser, &request->fixes[i]));
	if (!request->fix_count)
		TRY(choose_suggested(&chooser, NULL));
	if (choices->count)
		return NULL;
	return error_new(
		"no finding%s has a fix that can be tried without recompiling; --fix chooses one of " FIX_LIST,
		request->object_count ? " about that object" : " of the capture");
}

void choices_clear(fix_choices *choices)
{
	VEC_FOREACH(choice, choices)
		fixables_clear(&choice->objects);
	vec_free(choices);
}
