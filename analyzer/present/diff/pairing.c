/*
 * A rebuild moves lines and addresses, and may rename the program, so objects are paired in passes
 * over ever looser keys (pairing.sql). Objects that share a key are paired in source order if both
 * sides have equally many. What stays ambiguous is added up into one row, never guessed.
 */
#include "analyzer/present/diff/pairing.h"

#include "analyzer/present/diff/pairing.sql.h"
#include "base/number.h"
#include "base/text.h"

/* The passes in order, from the strictest key to the loosest. */
static const struct pairing_pass {
	const char *key;   /* a column of the query `objects` */
	bool pools;	   /* adds up all objects that share the key, instead of pairing them */
	bool is_one_place; /* the key holds one site or heap, and a type */
} passes[] = {
	{ "by_identity" },
	{ "by_distinction" },
	{ "by_variable_and_type" },
	{ "by_variable" },
	{ "by_moved_variable" },
	{ "by_module_and_file" },
	{ "by_file" },
	{ "by_module" },
	{ "by_stem" },
	{ "by_size" },
	{ "by_type" },
	{ "pool_by_part", .pools = true },
	{ "pool_by_place", .pools = true, .is_one_place = true },
	{ "pool_by_module", .pools = true },
	{ "pool_by_stem", .pools = true },
};

#define PASS_COUNT ((int)COUNT_OF(passes))

struct pair_candidate {
	int64_t id;
	struct amount amount;
	const char *kind, *name, *type, *build, *pool_name;
	const char *variable, *label, *part_label;
	bool is_arena; /* such as [heap] */
	bool is_part;  /* of a site or a heap that is divided into several objects */
	const char *keys[PASS_COUNT];
	struct pair *pair;
	struct pair_candidate *next;	      /* of its side, in source order */
	struct pair_candidate *next_in_group; /* in the current pass */
};

/* The unpaired objects that share a key. */
struct group {
	const char *key;
	struct pair_candidate *first[SIDE_COUNT], *last[SIDE_COUNT];
	size_t counts[SIDE_COUNT];
};

struct named_pair {
	const char *name;
	struct pair *pair;
};

static struct amount read_amount(const struct db_rows *rows)
{
	return (struct amount){ .samples = db_int(rows, "samples"),
				.cost = db_real(rows, "cost"),
				.variance = db_real(rows, "variance"),
				.spin_cost = db_real(rows, "spin_cost") };
}

static struct error *add_pair(struct pairing *pairing, enum level level, struct pair **pair)
{
	TRY_ALLOC((*pair = ARENA_NEW(&pairing->arena, struct pair)) &&
		  vec_push(&pairing->pairs[level], *pair));
	return NULL;
}

static struct error *read_candidates(struct pairing *pairing, enum diff_side side, struct db *db,
				     struct pair_candidate **link)
{
	struct arena *arena = &pairing->arena;
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_objects));
	while (db_next(&rows)) {
		int64_t id = db_int(&rows, "id");
		bool added;
		struct pair_candidate *object = map_insert(&pairing->objects[side], &id, &added);
		TRY_ALLOC(object);
		if (!added)
			continue;
		object->amount = read_amount(&rows);
		object->kind = arena_text(arena, db_text(&rows, "kind"));
		object->name = arena_text(arena, db_text(&rows, "name"));
		object->type = arena_text(arena, db_text(&rows, "type"));
		object->build = arena_text(arena, db_text(&rows, "build"));
		object->pool_name = arena_text(arena, db_text(&rows, "pool_name"));
		object->variable = arena_text(arena, db_text(&rows, "variable"));
		object->label = arena_text(arena, db_text(&rows, "label"));
		object->part_label = arena_text(arena, db_text(&rows, "part_label"));
		object->is_part = db_int(&rows, "is_part");
		object->is_arena = db_int(&rows, "is_arena");
		for (int pass = 0; pass < PASS_COUNT; pass++)
			object->keys[pass] = arena_text(arena, db_text(&rows, passes[pass].key));
		*link = object;
		link = &object->next;
	}
	return db_rows_error(&rows);
}

static void join(struct pair *pair, enum diff_side side, struct pair_candidate *object)
{
	object->pair = pair;
	amount_add(&pair->change.sides[side], &object->amount);
	pair->name = object->name;
	pair->kind = object->kind;
	/* The variable may be known in only one of the captures. */
	if (object->variable || !pair->variable) {
		pair->variable = object->variable;
		pair->label = object->label;
	}
	if (object->type)
		pair->type = object->type;
}

/* Whether two objects of unequal identities are known to be different ones. */
static bool are_distinct(const struct pair_candidate *a, const struct pair_candidate *b)
{
	/* Within one build nothing moved, though a site may be divided in another way. */
	bool is_one_site = text_equal(a->kind, "heap") && text_equal(a->name, b->name);
	if (a->build && text_equal(a->build, b->build) && !is_one_site)
		return true;
	/* A site's only variable may have been renamed. One of several is not taken for another. */
	if (a->variable && b->variable)
		return (a->is_part || b->is_part) && !text_equal(a->variable, b->variable);
	return a->is_part && b->is_part && !text_equal(a->type, b->type);
}

static struct error *pair_in_order(struct pairing *pairing, const struct group *group, int pass)
{
	if (group->counts[BEFORE] != group->counts[AFTER])
		return NULL;
	for (struct pair_candidate *before = group->first[BEFORE], *after = group->first[AFTER];
	     before; before = before->next_in_group, after = after->next_in_group) {
		if (pass && are_distinct(before, after))
			continue;
		struct pair *pair;
		TRY(add_pair(pairing, LEVEL_OBJECT, &pair));
		join(pair, BEFORE, before);
		join(pair, AFTER, after);
		pair->earlier_name = text_equal(before->name, after->name) ? NULL : before->name;
	}
	return NULL;
}

static bool has_other_variable(const struct group *group, const char *variable)
{
	for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++)
		for (const struct pair_candidate *it = group->first[side]; it;
		     it = it->next_in_group)
			if (it->variable && !text_equal(it->variable, variable))
				return true;
	return false;
}

static struct error *pool(struct pairing *pairing, const struct group *group, bool is_one_place)
{
	const struct pair_candidate *before = group->first[BEFORE], *after = group->first[AFTER];
	if (!before || !after || (!is_one_place && are_distinct(before, after)))
		return NULL;
	struct pair *pair;
	TRY(add_pair(pairing, LEVEL_OBJECT, &pair));
	for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++)
		for (struct pair_candidate *it = group->first[side]; it; it = it->next_in_group)
			join(pair, side, it);
	/* The parts of one site or heap are pooled by type, so unlike sites they keep it. */
	bool is_part = is_one_place || after->is_arena;
	pair->name = is_part ? after->name : after->pool_name;
	if (!is_part || has_other_variable(group, pair->variable))
		pair->variable = NULL;
	pair->label = pair->variable ?: is_part ? after->part_label : after->pool_name;
	pair->type = is_part ? after->type : NULL;
	return NULL;
}

static struct error *add_to_group(struct map *groups, const char *key, enum diff_side side,
				  struct pair_candidate *object)
{
	struct group *group = map_insert(groups, key, NULL);
	TRY_ALLOC(group);
	*(group->last[side] ? &group->last[side]->next_in_group : &group->first[side]) = object;
	group->last[side] = object;
	group->counts[side]++;
	object->next_in_group = NULL;
	return NULL;
}

static struct error *run_pass(struct pairing *pairing, struct pair_candidate *const lists[],
			      int pass)
{
	CLEANUP(map_clear) struct map groups = MAP_OF_STRINGS(struct group);
	for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++)
		for (struct pair_candidate *object = lists[side]; object; object = object->next)
			if (!object->pair && object->keys[pass])
				TRY(add_to_group(&groups, object->keys[pass], side, object));
	MAP_FOREACH(struct group, group, &groups)
		TRY(passes[pass].pools ? pool(pairing, group, passes[pass].is_one_place)
				       : pair_in_order(pairing, group, pass));
	return NULL;
}

static struct error *add_singles(struct pairing *pairing, enum diff_side side,
				 struct pair_candidate *list)
{
	for (struct pair_candidate *object = list; object; object = object->next) {
		if (object->pair)
			continue;
		struct pair *pair;
		TRY(add_pair(pairing, LEVEL_OBJECT, &pair));
		join(pair, side, object);
	}
	return NULL;
}

static struct error *pair_objects(struct pairing *pairing, struct report *const reports[])
{
	struct pair_candidate *lists[SIDE_COUNT] = { 0 };
	for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
		pairing->objects[side] = MAP_OF(struct pair_candidate, id);
		TRY(read_candidates(pairing, side, reports[side]->db, &lists[side]));
	}
	for (int pass = 0; pass < PASS_COUNT; pass++)
		TRY(run_pass(pairing, lists, pass));
	TRY(add_singles(pairing, BEFORE, lists[BEFORE]));
	return add_singles(pairing, AFTER, lists[AFTER]);
}

/* Types and fields go by name alone, so that a changed layout is compared with the old one. */
static struct error *pair_by_name(struct pairing *pairing, struct report *const reports[],
				  enum level level, const char *sql)
{
	struct arena *arena = &pairing->arena;
	struct map *known = &pairing->names[level];
	*known = MAP_OF_STRINGS(struct named_pair);
	for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
		AUTO_ROWS struct db_rows rows = { 0 };
		TRY(db_query(reports[side]->db, &rows, sql));
		while (db_next(&rows)) {
			struct named_pair *entry =
				map_insert(known, db_text(&rows, "name") ?: "", NULL);
			TRY_ALLOC(entry);
			if (!entry->pair) {
				TRY(add_pair(pairing, level, &entry->pair));
				entry->pair->label = entry->pair->name =
					arena_text(arena, entry->name);
				entry->pair->type = arena_text(arena, db_text(&rows, "type"));
				entry->pair->field = arena_text(arena, db_text(&rows, "field"));
			}
			struct amount amount = read_amount(&rows);
			amount_add(&entry->pair->change.sides[side], &amount);
		}
		TRY(db_rows_error(&rows));
	}
	return NULL;
}

static struct error *read_total(struct db *db, struct amount *total)
{
	TRY(db_exec(db, sql_create_program_facts));
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_total));
	if (db_next(&rows))
		*total = read_amount(&rows);
	return db_rows_error(&rows);
}

struct error *pairing_make(struct pairing *pairing, struct report *const reports[])
{
	for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++)
		TRY(read_total(reports[side]->db, &pairing->total.sides[side]));
	TRY(pair_objects(pairing, reports));
	TRY(pair_by_name(pairing, reports, LEVEL_TYPE, sql_types));
	TRY(pair_by_name(pairing, reports, LEVEL_FIELD, sql_fields));
	TRY_ALLOC(!pairing->arena.failed);
	return NULL;
}

struct pair *pairing_of_object(const struct pairing *pairing, enum diff_side side, int64_t id)
{
	const struct pair_candidate *object = map_find(&pairing->objects[side], &id);
	return object ? object->pair : NULL;
}

struct pair *pairing_of_name(const struct pairing *pairing, enum level level, const char *name)
{
	const struct named_pair *entry = name ? map_find(&pairing->names[level], name) : NULL;
	return entry ? entry->pair : NULL;
}

void pairing_clear(struct pairing *pairing)
{
	for (enum level level = 0; level < LEVEL_COUNT; level++) {
		vec_free(&pairing->pairs[level]);
		map_clear(&pairing->names[level]);
	}
	map_clear(&pairing->objects[BEFORE]);
	map_clear(&pairing->objects[AFTER]);
	arena_clear(&pairing->arena);
}
