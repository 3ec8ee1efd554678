/* Gathers each brood's ballots, and gives every object the outcome of its most sampled brood. */
#include "analyzer/names/vote.h"

#include "analyzer/names/cast.h"
#include "analyzer/names/partition.h"
#include "analyzer/names/uses.h"
#include "analyzer/names/wrapper.h"
#include "base/number.h"
#include "base/text.h"

/* Of an object's samples: so many with only members' types, and no type stands for it. */
static const double LEAST_MEMBER_SHARE = 0.1;

typedef VEC(struct ballot) ballots;

static void note_gap(struct naming *naming, struct object *object, const struct outcome *outcome)
{
	static const char *const reasons[][2] = {
		[GAP_BESIDE] = { "has bytes beside its", "that no code gives a type" },
		[GAP_MIXED] = { "holds other things among its",
				"at offsets that vary, so only some samples have a type" },
		[GAP_REUSED] = { "is used as",
				 "and as something else, so only some samples have a type" },
		[GAP_MEMBERS] = { "has no type: its samples show",
				  "which may be only a member of it" },
	};
	if (!outcome->gap || !outcome->gap_layout ||
	    !naming_merits_note(naming, outcome->gap_samples))
		return;
	object->gap_note = arena_format(&naming->arena, "the memory of %s%s%s %s %s, %s",
					object->variable ?: "", object->variable ? " from " : "",
					object->name, reasons[outcome->gap][0],
					outcome->gap_layout->name, reasons[outcome->gap][1]);
}

/* An object goes by the type of its most sampled brood, as surely as that is all of it. */
static void elect_broods(struct naming *naming, struct ballot *ballot, const struct ballot *end)
{
	struct object *object = ballot->brood->object;
	struct outcome main = { 0 };
	double all = 0, most = 0, of_members = 0;
	while (ballot < end) {
		struct election election = { ballot->brood, ballot };
		for (; ballot < end && ballot->brood == election.brood; ballot++)
			election.samples += ballot->samples;
		election.end = ballot;
		struct outcome outcome = partition_elect(naming, &election);
		if (election.samples > most)
			main = outcome;
		if (outcome.has_member_types)
			of_members += election.samples;
		most = MAX(most, election.samples);
		all += election.samples;
	}
	object->typing = main.typing;
	object->typing.confidence *= most / MAX(all, 1);
	object->has_member_types = of_members >= LEAST_MEMBER_SHARE * all;
	note_gap(naming, object, &main);
}

static int compare_ballots(const void *left, const void *right)
{
	const struct ballot *a = left, *b = right;
	if (a->brood->object != b->brood->object)
		return COMPARE(a->brood->object->id, b->brood->object->id);
	return COMPARE(a->brood->number, b->brood->number) ?: COMPARE(b->samples, a->samples);
}

static struct brood *brood_of(struct naming *naming, struct origin_map *origin)
{
	struct object *object =
		origin->has_blocks ? origin_span_at(naming, origin, 0).object : NULL;
	if (!object || object->typing.declared)
		return NULL;
	if (!origin->brood)
		origin->brood = object_brood(
			naming, object, &(struct receipt){ 0 },
			(struct block_sizes){ origin->size, origin->size, origin->size });
	return origin->brood;
}

/* Rust inlines the loops that swap and copy any type word by word. */
static bool copies_memory(const struct named_instruction *instruction)
{
	const char *function = instruction->frames->function ?: "";
	return text_starts_with(function, "core::ptr::swap") ||
	       text_starts_with(function, "core::ptr::copy") ||
	       text_starts_with(function, "core::mem::");
}

static struct ballot ballot_of(struct naming *naming, const struct memory_use *use)
{
	struct named_instruction *instruction = use->instruction;
	bool in_runtime = instruction && wrapper_is_module(instruction->module);
	bool has_type = instruction && instruction->layout && instruction->type->size;
	bool by_allocator = has_type && in_runtime &&
			    text_ends_with(instruction->frames->file ?: "", "/malloc.c");
	return (struct ballot){
		.brood = brood_of(naming, use->origin),
		.samples = use->samples,
		.offsets = use->offsets,
		.instruction = has_type && !by_allocator ? instruction : NULL,
		.code = instruction && !in_runtime && !copies_memory(instruction)
				? instruction->deduction
				: NULL,
		.by_allocator = by_allocator,
		.in_words =
			!in_runtime && use->width > 1 && use->width <= (int64_t)sizeof(uint64_t),
	};
}

struct error *votes_count(struct naming *naming)
{
	AUTO_VEC ballots list = { 0 };
	for (size_t i = 0; i < naming->use_count; i++) {
		struct ballot ballot = ballot_of(naming, &naming->uses[i]);
		TRY_ALLOC(!ballot.brood || vec_push(&list, ballot));
	}
	vec_sort(&list, compare_ballots);
	if (list.count)
		casts_unmask(list.items, list.items + list.count);
	for (size_t first = 0, end = 0; first < list.count; first = end) {
		const struct object *object = list.items[first].brood->object;
		while (end < list.count && list.items[end].brood->object == object)
			end++;
		elect_broods(naming, list.items + first, list.items + end);
	}
	MAP_FOREACH(struct origin_map, origin, &naming->origins)
		if (origin->brood)
			origin_divide(naming, origin);
	return NULL;
}
