#include "analyzer/names/parts/mixed_site.h"

#include <assert.h>

#include "analyzer/names/types/inside.h"
#include "base/number.h"

enum {
	MOST_TYPES = 64,
	LONGEST_TAIL_BYTES = 4096, /* of an object that ends in a string or a few members */
	SEARCHED_BYTES = 4096,	   /* of a struct, for another one */
	LEAST_SAMPLES = 8,	   /* of one type; fewer may have stray addresses */
};

/* Of a site's samples, or of a stack's: with less, a type says nothing about it. */
static const double LEAST_SITE_SHARE = 0.02, LEAST_STACK_SHARE = 0.1;

struct type_census {
	struct counted_type {
		const struct memory_use *use; /* one of its own */
		struct type *type;
		double samples;
	} types[MOST_TYPES];
	size_t count;
	double samples;
};

static void count(struct type_census *census, const struct memory_use *use)
{
	struct type *type = use->instruction ? use->instruction->type : NULL;
	census->samples += use->samples;
	if (!type || type_is_foreign(type))
		return;
	size_t at = 0;
	while (at < census->count && !type_alike(census->types[at].type, type))
		at++;
	if (at == census->count && at < MOST_TYPES)
		census->types[census->count++] = (struct counted_type){ use, type };
	if (at < census->count)
		census->types[at].samples += use->samples;
}

static bool has_part(const struct type *whole, const struct type *part)
{
	assert(whole && part);
	for (int64_t offset = 0; offset + part->size <= MIN(whole->size, SEARCHED_BYTES);
	     offset += part->alignment)
		if (inside_part(whole, offset, part) == 0)
			return true;
	return false;
}

/* As in a header and its payload, or the array that a member's pointer points into. */
static bool is_typed_by_address(const struct memory_use *use)
{
	const struct brood *brood = use->origin->brood;
	const struct typing *part = brood ? brood_part_at(brood, use->offsets.min) : NULL;
	return part && part->sure && use->offsets.max < part->hi;
}

/* Of a large block. Those of an arena have one size; in others, an open array is the header's. */
static bool is_header(const struct memory_use *use)
{
	const struct type *type = use->instruction ? use->instruction->type : NULL;
	const struct block_sizes *sizes = &use->origin->blocks.sizes;
	return type && sizes->max >= LONGEST_TAIL_BYTES &&
	       (use->offsets.max < type->size || (type->is_open && sizes->min != sizes->max));
}

static bool makes_many_types(const struct mixed_memory *pool)
{
	struct type_census census = { 0 };
	for (const struct pool_use *use = pool->uses; use < pool->end; use++)
		if (!is_typed_by_address(use->use) && !is_header(use->use))
			count(&census, use->use);
	double least = MAX(LEAST_SITE_SHARE * pool->samples, LEAST_SAMPLES);
	const struct counted_type *types = census.types;
	for (const struct counted_type *a = types; a < types + census.count; a++)
		for (const struct counted_type *b = types; b < a; b++)
			if (MIN(a->samples, b->samples) >= least && !has_part(a->type, b->type) &&
			    !has_part(b->type, a->type))
				return true;
	return false;
}

/* The largest type of a stack, if it fills the blocks and the others can be views of its header. */
static const struct memory_use *only_type_of(const struct type_census *census,
					     const struct stack_blocks *blocks)
{
	const struct counted_type *best = NULL, *types = census->types,
				  *end = types + census->count;
	for (const struct counted_type *each = types; each < end; each++)
		if (each->samples >= LEAST_STACK_SHARE * census->samples &&
		    (!best || each->type->size > best->type->size))
			best = each;
	if (!best ||
	    blocks->sizes.max >= (best->type->is_open ? LONGEST_TAIL_BYTES : 2 * best->type->size))
		return NULL;
	for (const struct counted_type *each = types; each < end; each++)
		if (each != best && each->samples >= LEAST_STACK_SHARE * census->samples &&
		    2 * each->type->size > best->type->size && !has_part(best->type, each->type))
			return NULL;
	return best->use;
}

static void place_stack(const struct mixed_memory *pool, struct pool_use *first,
			const struct pool_use *end)
{
	struct origin_map *origin = first->use->origin;
	struct type_census census = { 0 };
	for (const struct pool_use *use = first; use < end; use++)
		count(&census, use->use);
	const struct memory_use *typed = only_type_of(&census, &origin->blocks);
	struct object *part =
		typed ? pool_part(pool, typed, typed->instruction->layout, NULL, false) : NULL;
	origin_give_blocks(origin, part ?: pool->whole);
	if (!part)
		return;
	part->has_member_types = true; /* a header's, which must not stand for it */
	for (struct pool_use *use = first; use < end; use++)
		use->is_placed = true;
}

/* Neither a header that all the types share, nor a local pointer, speaks for what is left. */
static void forget_contents(struct object *whole)
{
	whole->is_pool = true;
	whole->typing = (struct typing){ 0 };
	whole->gap_note = NULL;
	if (whole->has_fleeting_variable)
		whole->variable = NULL;
	for (struct brood *brood = whole->broods; brood; brood = brood->next)
		brood->part_count = 0;
}

bool mixed_site_place(const struct mixed_memory *pool)
{
	if (!makes_many_types(pool))
		return false;
	for (const struct pool_use *use = pool->uses; use < pool->end; use++)
		forget_contents(use->whole);
	for (struct pool_use *first = pool->uses, *end = first; first < pool->end; first = end) {
		while (end < pool->end && end->use->origin == first->use->origin)
			end++;
		place_stack(pool, first, end);
	}
	return true;
}
