#include "analyzer/names/parts/pool.h"

#include "analyzer/names/parts/mixed_site.h"
#include "analyzer/names/parts/stretches.h"
#include "analyzer/names/variables/reach.h"
#include "base/number.h"
#include "base/text.h"

enum {
	LEAST_PART_SAMPLES = 3 /* fewer may have stray addresses */
};

/* Of a struct's samples: one variable speaks for it only if nearly all go through that. */
static const double LEAST_VARIABLE_SHARE = 0.9;

/* A site's objects are judged together, except those that lasting variables hold. */
static const char *home_of(const struct object *object)
{
	return object->site_identity && (!object->variable || object->has_fleeting_variable)
		       ? object->site_identity
		       : object->identity;
}

struct object *pool_part(const struct mixed_memory *pool, const struct memory_use *use,
			 struct layout *layout, const struct variable_name *name, bool is_own)
{
	struct arena *arena = &pool->naming->arena;
	const struct object *whole = pool->whole;
	const char *home = whole->processes && !is_own
				   ? arena_format(arena, "%s:%s", use->origin->program, whole->name)
				   : home_of(whole);
	const char *identity = arena_format(arena, "part:%s:%s:%s", home ?: "",
					    layout ? layout->identity : "", reach_key(name));
	struct object *part = object_part(pool->naming, whole, identity);
	if (!part || part->typing.layout || part->variable)
		return part;
	part->variable = name ? name->text : whole->has_fleeting_variable ? NULL : whole->variable;
	/* It covers no offsets: an address does not tell what lies there. */
	part->typing = (struct typing){ layout, .confidence = 1 };
	return part;
}

/*
 * A struct's type says enough. Numbers and strings differ by the members that lead to them, and
 * what has no type at all by any pointer.
 */
static const struct variable_name *dividing_name(const struct mixed_memory *pool,
						 const struct memory_use *use)
{
	const struct variable_name *name = reach_of(pool->naming, use->instruction);
	const struct type *type = name->text ? use->instruction->type : NULL;
	return name->text && (!type || (!name->is_plain && !type_is_record(type))) ? name : NULL;
}

struct use_group {
	const char *key;
	double samples;
	struct name_tally tally;
	struct object *part;
	bool is_judged;
};

static struct use_group *group_of(const struct mixed_memory *pool, struct map *groups,
				  const struct pool_use *use)
{
	const struct layout *layout = pool_layout_of(use);
	const struct variable_name *name = dividing_name(pool, use->use);
	if (use->is_placed || (!layout && !name))
		return NULL;
	const char *key = arena_format(&pool->naming->arena, "%lld:%s",
				       layout ? (long long)layout->id : 0, reach_key(name));
	return naming_insert(pool->naming, groups, key, NULL);
}

static void judge(const struct mixed_memory *pool, struct use_group *group,
		  const struct pool_use *use)
{
	const struct variable_name *name = dividing_name(pool, use->use);
	const struct variable_name *common = reach_choose(&group->tally, LEAST_VARIABLE_SHARE);
	if (group->samples >= LEAST_PART_SAMPLES)
		group->part = pool_part(pool, use->use, pool_layout_of(use), name, false);
	/* A plain pointer's name adds nothing to a struct's, but much to `double`. */
	if (group->part && !group->part->variable && common &&
	    (!common->is_plain || !type_is_record(use->use->instruction->type)))
		group->part->variable = common->text;
}

static void divide_by_instruction(const struct mixed_memory *pool)
{
	CLEANUP(map_clear) struct map groups = MAP_OF_STRINGS(struct use_group);
	for (const struct pool_use *use = pool->uses; use < pool->end; use++) {
		struct use_group *group = group_of(pool, &groups, use);
		if (!group)
			continue;
		group->samples += use->use->samples;
		group->tally.naming = pool->naming;
		reach_count(&group->tally, use->use);
	}
	for (const struct pool_use *use = pool->uses; use < pool->end; use++) {
		struct use_group *group = group_of(pool, &groups, use);
		if (group && !TAKE_OR(group->is_judged, true))
			judge(pool, group, use);
		if (group && group->part)
			origin_add_part(
				pool->naming, use->use->origin,
				(struct part_key){ .instruction_id = use->use->instruction->id },
				group->part);
	}
}

static void divide(struct mixed_memory *pool)
{
	if (pool->whole->is_mixed)
		stretches_place(pool);
	else if (!mixed_site_place(pool))
		return;
	divide_by_instruction(pool);
}

static int compare_uses(const void *left, const void *right)
{
	const struct pool_use *a = left, *b = right;
	return strcmp(a->home, b->home) ?: COMPARE(a->use, b->use);
}

struct error *pools_divide(struct naming *naming)
{
	AUTO_VEC VEC(struct pool_use) uses = { 0 };
	for (const struct memory_use *use = naming->uses; use < naming->uses + naming->use_count;
	     use++) {
		struct origin_map *origin = use->origin;
		struct object *whole = origin_span_at(naming, origin, 0).object;
		if (whole && (origin->site || (whole->is_mixed && !origin->has_blocks)))
			TRY_ALLOC(vec_push(&uses, (struct pool_use){ use, whole, home_of(whole) }));
	}
	vec_sort(&uses, compare_uses);
	for (size_t at = 0; at < uses.count;) {
		struct mixed_memory pool = { naming, uses.items[at].whole, uses.items + at };
		for (; at < uses.count && text_equal(uses.items[at].home, pool.uses->home); at++)
			pool.samples += uses.items[at].use->samples;
		pool.end = uses.items + at;
		divide(&pool);
	}
	return NULL;
}
