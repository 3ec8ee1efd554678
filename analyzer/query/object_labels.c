#include "analyzer/query/object_labels.h"

#include <inttypes.h>

#include "analyzer/query/object_labels.sql.h"
#include "base/arena.h"
#include "base/text.h"

enum {
	LONGEST_PASTED_LABEL = 40
};

/* What can tell namesakes apart, in the order in which it is tried. */
enum label_aspect {
	ASPECT_PLACE,
	ASPECT_TYPE,
	ASPECT_DISTINCTION,
	ASPECT_FUNCTION,
	ASPECT_COUNT,
};

struct labelled_object {
	int64_t id;
	const char *name, *variable, *stem, *label;
	const char *aspects[ASPECT_COUNT];
	bool is_divisible, is_arena;
	bool is_unique; /* no other object has its label so far */
};

/* The objects that share a name or a label. */
struct namesakes {
	const char *text;
	const struct labelled_object *first;
	bool are_several, differ;
};

struct labelling {
	struct arena arena;
	VEC(struct labelled_object) objects;
	struct map groups; /* of the current step */
};

static void labelling_clear(struct labelling *labelling)
{
	arena_clear(&labelling->arena);
	vec_free(&labelling->objects);
	map_clear(&labelling->groups);
}

static struct error *read_objects(struct db *db, struct labelling *labelling)
{
	static const char *const columns[ASPECT_COUNT] = { "place", "type", "distinction",
							   "function" };
	struct arena *arena = &labelling->arena;
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_objects));
	while (db_next(&rows)) {
		struct labelled_object object = {
			.id = db_int(&rows, "id"),
			.name = arena_text(arena, db_text(&rows, "name") ?: ""),
			.variable = arena_text(arena, db_text(&rows, "variable")),
			.is_divisible = db_int(&rows, "is_divisible"),
			.is_arena = db_int(&rows, "is_arena"),
		};
		for (int i = 0; i < ASPECT_COUNT; i++)
			object.aspects[i] = arena_text(arena, db_text(&rows, columns[i]));
		TRY_ALLOC(!arena->failed && vec_push(&labelling->objects, object));
	}
	return db_rows_error(&rows);
}

/* NULL when memory ran out. */
static struct namesakes *join(struct labelling *labelling, const char *text,
			      const struct labelled_object *object)
{
	struct namesakes *group = map_insert(&labelling->groups, text, NULL);
	if (group) {
		group->first = group->first ?: object;
		group->are_several |= group->first != object;
	}
	return group;
}

/* A name whose objects differ in variable or type no longer means one thing, so none keeps it. */
static struct error *make_stems(struct labelling *labelling)
{
	VEC_FOREACH(it, &labelling->objects) {
		if (!it->is_divisible)
			continue;
		const char *type = it->aspects[ASPECT_TYPE];
		struct namesakes *group = join(labelling, it->name, it);
		TRY_ALLOC(group);
		group->differ |= (it->is_arena && type) ||
				 !text_equal(it->variable, group->first->variable) ||
				 !text_equal(type, group->first->aspects[ASPECT_TYPE]);
	}
	VEC_FOREACH(it, &labelling->objects) {
		const struct namesakes *group = map_find(&labelling->groups, it->name);
		it->stem = it->variable ?: it->name;
		if (!it->variable && group && group->differ)
			it->stem = arena_format(&labelling->arena, "%s %s", it->name,
						it->aspects[ASPECT_TYPE] ?: "(rest)");
		TRY_ALLOC(it->label = it->stem);
	}
	return NULL;
}

/* Adds the aspect to equal labels, where it differs among them. */
static struct error *tell_apart(struct labelling *labelling, enum label_aspect aspect)
{
	map_clear(&labelling->groups);
	VEC_FOREACH(it, &labelling->objects) {
		if (it->is_unique)
			continue;
		struct namesakes *group = join(labelling, it->label, it);
		TRY_ALLOC(group);
		group->differ |= !text_equal(it->aspects[aspect], group->first->aspects[aspect]);
	}
	VEC_FOREACH(it, &labelling->objects) {
		if (it->is_unique)
			continue;
		const struct namesakes *group = map_find(&labelling->groups, it->label);
		it->is_unique = !group->are_several;
		bool is_bare = aspect == ASPECT_DISTINCTION && !it->variable;
		if (group->differ && it->aspects[aspect])
			TRY_ALLOC(it->label = arena_format(&labelling->arena,
							   is_bare ? "%s %s" : "%s (%s)", it->label,
							   it->aspects[aspect]));
	}
	return NULL;
}

/* The id settles a label that would still choose another object too. */
static struct error *store(struct db *db, struct labelling *labelling)
{
	map_clear(&labelling->groups);
	VEC_FOREACH(it, &labelling->objects)
		TRY_ALLOC(join(labelling, it->label, it) && join(labelling, it->name, it) &&
			  (!it->variable || join(labelling, it->variable, it)));
	TRY(db_exec(db, sql_create));
	VEC_FOREACH(it, &labelling->objects) {
		const struct namesakes *group = map_find(&labelling->groups, it->label);
		if (group->are_several)
			TRY_ALLOC(it->label = arena_format(&labelling->arena, "%s #%" PRId64,
							   it->label, it->id));
		if (it->label != (it->variable ?: it->name))
			TRY(db_run(db, sql_add_label, DB_INT(it->id), DB_TEXT(it->stem),
				   DB_TEXT(it->label)));
	}
	return NULL;
}

struct error *object_labels_make(struct db *db)
{
	int64_t is_made;
	TRY(db_integer(db, &is_made, sql_is_made));
	if (is_made)
		return NULL;
	CLEANUP(labelling_clear)
	struct labelling labelling = { .groups = MAP_OF_STRINGS(struct namesakes) };
	TRY(read_objects(db, &labelling));
	TRY(make_stems(&labelling));
	for (enum label_aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
		TRY(tell_apart(&labelling, aspect));
	TRY(db_exec(db, sql_begin));
	struct error *error = store(db, &labelling);
	return error_first(error, db_exec(db, sql_end));
}

/* A label that would not survive the screen or the shell gives way to the id. */
char *object_labels_option(int64_t id, const char *label)
{
	bool is_plain = label && *label && strlen(label) <= LONGEST_PASTED_LABEL;
	for (const char *at = label; is_plain && *at; at++)
		is_plain = *at > ' ' && *at <= '~' && *at != '\'' && *at != '`';
	return is_plain ? text_format("--object '%s'", label)
			: text_format("--object '#%" PRId64 "'", id);
}
