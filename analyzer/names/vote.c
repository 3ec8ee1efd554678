/* Gathers each brood's ballots, and gives every object the outcome of its most sampled brood. */
#include "analyzer/names/vote.h"

#include "analyzer/names/cast.h"
#include "analyzer/names/partition.h"
#include "analyzer/names/vote.sql.h"
#include "analyzer/names/wrapper.h"
#include "base/number.h"
#include "base/text.h"

enum {
	LEAST_NOTED_SAMPLES = 20
};

/* Of all samples: with fewer left untyped in one object, the reason is not worth a note. */
static const double LEAST_NOTED_SHARE = 0.1;

typedef VEC(struct ballot) ballots;

static struct error *note_gap(struct naming *naming, const struct object *object,
			      const struct outcome *outcome, double all_samples)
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
	if (!outcome->gap || !outcome->gap_layout || outcome->gap_samples < LEAST_NOTED_SAMPLES ||
	    outcome->gap_samples < LEAST_NOTED_SHARE * all_samples)
		return NULL;
	AUTO_FREE char *note =
		text_format("the memory of %s %s %s, %s", object->name, reasons[outcome->gap][0],
			    outcome->gap_layout->name, reasons[outcome->gap][1]);
	TRY_ALLOC(note);
	return db_run(naming->db, sql_add_note, DB_TEXT(note));
}

/* An object goes by the type of its most sampled brood, as surely as that is all of it. */
static struct error *elect_broods(struct naming *naming, struct ballot *ballot,
				  const struct ballot *end, double all_samples)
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
	object->has_member_types = of_members >= LEAST_NOTED_SHARE * all;
	return note_gap(naming, object, &main, all_samples);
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
	struct object *object = origin ? origin_span_at(naming, origin, 0).object : NULL;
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

static struct ballot ballot_of(struct naming *naming, const struct db_rows *rows)
{
	struct named_instruction *instruction =
		naming_find(&naming->instructions, rows, "instruction_id");
	bool in_runtime = instruction && wrapper_is_module(instruction->module);
	bool has_type = instruction && instruction->layout && instruction->type->size;
	bool by_allocator = has_type && in_runtime &&
			    text_ends_with(instruction->frames->file ?: "", "/malloc.c");
	int64_t width = db_int(rows, "width");
	return (struct ballot){
		.brood = brood_of(naming, naming_find(&naming->origins, rows, "origin_id")),
		.instruction = has_type && !by_allocator ? instruction : NULL,
		.code = instruction && !in_runtime && !copies_memory(instruction)
				? instruction->deduction
				: NULL,
		.by_allocator = by_allocator,
		.in_words = !in_runtime && width > 1 && width <= (int64_t)sizeof(uint64_t),
	};
}

static struct error *read_ballots(struct naming *naming, ballots *list)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_ballots));
	int64_t origin_id = 0, instruction_id = 0;
	struct ballot *ballot = NULL;
	while (db_next(&rows)) {
		if (origin_id != db_int(&rows, "origin_id") ||
		    instruction_id != db_int(&rows, "instruction_id")) {
			origin_id = db_int(&rows, "origin_id");
			instruction_id = db_int(&rows, "instruction_id");
			struct ballot next = ballot_of(naming, &rows);
			TRY_ALLOC(!next.brood || vec_push(list, next));
			ballot = next.brood ? &list->items[list->count - 1] : NULL;
		}
		if (!ballot)
			continue;
		ballot->samples += db_real(&rows, "samples");
		offsets_merge(&ballot->offsets,
			      &(struct offsets){ true, db_int(&rows, "min_offset"),
						 db_int(&rows, "max_offset"),
						 (uint64_t)db_int(&rows, "stride") });
	}
	return db_rows_error(&rows);
}

struct error *votes_count(struct naming *naming)
{
	AUTO_VEC ballots list = { 0 };
	int64_t all_samples;
	TRY(db_integer(naming->db, &all_samples, sql_all_samples));
	TRY(read_ballots(naming, &list));
	vec_sort(&list, compare_ballots);
	if (list.count)
		casts_unmask(list.items, list.items + list.count);
	for (size_t first = 0, end = 0; first < list.count; first = end) {
		const struct object *object = list.items[first].brood->object;
		while (end < list.count && list.items[end].brood->object == object)
			end++;
		TRY(elect_broods(naming, list.items + first, list.items + end,
				 (double)all_samples));
	}
	MAP_FOREACH(struct origin_map, origin, &naming->origins)
		if (origin->brood)
			origin_divide(naming, origin);
	return NULL;
}
