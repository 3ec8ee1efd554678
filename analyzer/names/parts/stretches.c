#include "analyzer/names/parts/stretches.h"

#include "analyzer/names/flow/flow.h"
#include "analyzer/names/variables/reach.h"
#include "base/number.h"

enum {
	LEAST_SAMPLES = 20,
	PAGE_BYTES = 4096,
};

/* Of a stretch's own samples: so many others in it can be stray addresses. */
static const double MOST_STRAYS = 0.02;
/* Any name that leads into one array is true of it. */
static const double LEAST_NAME_SHARE = 0.1;

/* Uses of one type whose offsets overlap. */
struct offset_stretch {
	struct pool_use **first, **end;
	int64_t lo, hi;
	double samples, indexed;
};

static int compare_places(const void *left, const void *right)
{
	const struct pool_use *const *a = left, *const *b = right;
	return COMPARE(pool_layout_of(*a)->id, pool_layout_of(*b)->id)
		       ?: COMPARE((*a)->use->offsets.min, (*b)->use->offsets.min)
		       ?: COMPARE(*a, *b);
}

static struct offset_stretch stretch_from(struct pool_use **first, struct pool_use **end)
{
	const struct layout *layout = pool_layout_of(*first);
	struct offset_stretch stretch = { first, first, (*first)->use->offsets.min, INT64_MIN };
	for (; stretch.end < end && pool_layout_of(*stretch.end) == layout; stretch.end++) {
		const struct memory_use *use = (*stretch.end)->use;
		const struct named_instruction *instruction = use->instruction;
		if (stretch.end > first && use->offsets.min >= stretch.hi)
			break;
		int64_t rest = MAX(layout->size - instruction->deduction->offset, 1);
		stretch.lo =
			MIN(stretch.lo, MAX(use->offsets.min - instruction->deduction->offset, 0));
		stretch.hi = MAX(stretch.hi, use->offsets.max + rest);
		stretch.samples += use->samples;
		if (layout->size && flow_steps_along(instruction->deduction, instruction->type))
			stretch.indexed += use->samples;
	}
	return stretch;
}

static bool is_array(const struct offset_stretch *stretch)
{
	return 2 * stretch->indexed > stretch->samples;
}

/* Code without a type may copy an array, but between nodes it may be reading anything. */
static bool is_alone(const struct mixed_memory *pool, const struct offset_stretch *stretch)
{
	const struct layout *layout = pool_layout_of(*stretch->first);
	double others = 0, untyped = 0;
	for (const struct pool_use *each = pool->uses; each < pool->end; each++) {
		const struct memory_use *use = each->use;
		double part = offsets_part_in(&use->offsets, stretch->lo, stretch->hi);
		if (!pool_layout_of(each))
			untyped += part * (use->samples - use->touches);
		else if (pool_layout_of(each) != layout)
			others += part * use->samples;
	}
	bool is_text = layout->size == 1;
	return others <= MOST_STRAYS * stretch->samples &&
	       untyped <= (is_array(stretch) && !is_text ? 1 : MOST_STRAYS) * stretch->samples;
}

static struct object *object_of(const struct mixed_memory *pool,
				const struct offset_stretch *stretch)
{
	const struct pool_use *first = *stretch->first;
	struct name_tally tally = { pool->naming };
	for (struct pool_use **use = stretch->first; use < stretch->end; use++)
		reach_count(&tally, (*use)->use);
	const struct variable_name *name = reach_choose(&tally, LEAST_NAME_SHARE);
	/* Nodes and strings are of a kind with those in other mappings. An array is on its own. */
	if (!is_array(stretch) || pool_layout_of(first)->size == 1)
		return pool_part(pool, first->use, pool_layout_of(first),
				 name && !name->is_plain &&
						 !type_is_record(first->use->instruction->type)
					 ? name
					 : NULL,
				 false);
	struct object *array = pool_part(pool, first->use, pool_layout_of(first), name, true);
	if (array)
		array->size += stretch->hi - stretch->lo;
	return array;
}

static void place(const struct mixed_memory *pool, const struct offset_stretch *stretch)
{
	struct span span = { stretch->lo, stretch->hi, .object = object_of(pool, stretch) };
	if (!span.object)
		return;
	/* Samples seldom hit an array's ends: one that nearly fills a mapping is taken to. */
	if (span.object->size > pool->whole->size / 10 * 9)
		span.object->size = pool->whole->size;
	else if (span.object->size)
		span.base = stretch->lo;
	const struct origin_map *last = NULL;
	for (const struct pool_use *use = pool->uses; use < pool->end; last = use++->use->origin)
		if (use->use->origin != last)
			origin_assign(pool->naming, use->use->origin, span);
	for (struct pool_use **use = stretch->first; use < stretch->end; use++)
		(*use)->is_placed = true;
}

void stretches_place(const struct mixed_memory *pool)
{
	AUTO_VEC VEC(struct pool_use *) typed = { 0 };
	for (struct pool_use *use = pool->uses; use < pool->end; use++)
		if (pool_layout_of(use))
			arena_check(&pool->naming->arena, vec_push(&typed, use));
	vec_sort(&typed, compare_places);
	for (size_t at = 0; at < typed.count;) {
		struct offset_stretch stretch =
			stretch_from(typed.items + at, typed.items + typed.count);
		if (stretch.samples >= LEAST_SAMPLES && stretch.hi - stretch.lo >= PAGE_BYTES &&
		    is_alone(pool, &stretch))
			place(pool, &stretch);
		at += (size_t)(stretch.end - stretch.first);
	}
}
