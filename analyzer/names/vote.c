/*
 * Each sample is a ballot: "an instruction that accesses this field of this type was at this
 * offset". A candidate wins the ballots that are true if the blocks hold that candidate.
 */
#include "analyzer/names/vote.h"

#include "analyzer/names/named_instruction.h"
#include "analyzer/names/origin.h"
#include "analyzer/names/types/inside.h"
#include "analyzer/names/vote.sql.h"
#include "base/number.h"

enum {
	MOST_CANDIDATES = 16,
	RECEIVER_BALLOTS = 5, /* what the allocation's own evidence is worth */
	/* A block of so few elements is as likely a larger type that starts with this one. */
	FEW_ELEMENTS = 16,
};

static const double LEAST_CONFIDENCE = 0.9, SURE_CONFIDENCE = 0.98;

struct ballot {
	struct brood *brood;
	const struct named_instruction *instruction; /* NULL if it says nothing */
	double samples;
	int64_t min_offset, max_offset, width;
};

struct election {
	struct brood *brood;
	const struct ballot *ballots, *end; /* the most samples first */
};

struct type_candidate {
	struct type *type;
	bool repeats; /* else the block is one of it, and perhaps something else after that */
	double for_it, against, silent;
};

static bool covers(const struct type_candidate *candidate, int64_t offset)
{
	return candidate->repeats || candidate->type->is_open || offset < candidate->type->size;
}

static bool is_true_at(const struct type_candidate *candidate,
		       const struct named_instruction *instruction, int64_t offset)
{
	if (candidate->repeats)
		offset %= candidate->type->size;
	int64_t inner = inside_part(candidate->type, offset, instruction->type);
	return inner >= 0 && layout_field_at(instruction->layout, inner) == instruction->field;
}

static void count_ballot(struct type_candidate *candidate, const struct ballot *ballot)
{
	const struct named_instruction *instruction = ballot->instruction;
	bool of_bytes = type_is_byte(candidate->type);
	if (!covers(candidate, ballot->max_offset)) {
		candidate->silent += ballot->samples;
	} else if (!instruction) {
		/* An array of char that is read in words is an arena. */
		bool in_words = ballot->width > 1 && ballot->width <= (int64_t)sizeof(uint64_t);
		*(of_bytes && in_words ? &candidate->against : &candidate->silent) +=
			ballot->samples;
	} else if (is_true_at(candidate, instruction, ballot->min_offset) &&
		   is_true_at(candidate, instruction, ballot->max_offset)) {
		candidate->for_it += ballot->samples;
	} else {
		*(type_is_byte(instruction->type) ? &candidate->silent : &candidate->against) +=
			ballot->samples;
	}
}

static struct type_candidate count(const struct election *election, struct type *type, bool repeats)
{
	struct type_candidate candidate = { type, repeats };
	for (const struct ballot *ballot = election->ballots; ballot < election->end; ballot++)
		count_ballot(&candidate, ballot);
	const struct type *receiver = election->brood->receiver;
	if (receiver && inside_part(type, 0, receiver) == 0)
		candidate.for_it += RECEIVER_BALLOTS;
	else if (receiver && !type_is_byte(receiver))
		candidate.against += RECEIVER_BALLOTS;
	return candidate;
}

/* Counts the type as one object and as an array, as far as the blocks' sizes allow each. */
static struct type_candidate stand(const struct election *election, struct type *type)
{
	const struct brood *brood = election->brood;
	if (brood->max_size < type->size && !type->is_open)
		return (struct type_candidate){ 0 };
	struct type_candidate single = count(election, type, false);
	struct type_candidate array = count(election, type, true);
	if (array.for_it - array.against > single.for_it - single.against)
		return array;
	bool divides = brood->size_gcd % type->size == 0;
	bool many = !type_is_record(type) || brood->max_size / type->size > FEW_ELEMENTS;
	return divides && many && !type->is_open && array.against == single.against ? array
										    : single;
}

/* Of two that explain as much, the one that holds the other says more. */
static bool beats(const struct type_candidate *a, const struct type_candidate *b)
{
	if (!a->type || !b->type)
		return a->type;
	double lead = (a->for_it - a->against) - (b->for_it - b->against);
	return lead > 0 || (lead == 0 && a->type->size > b->type->size);
}

static struct type_candidate find_winner(const struct election *election)
{
	struct type *tried[MOST_CANDIDATES] = { election->brood->receiver };
	size_t tried_count = tried[0] != NULL;
	struct type_candidate best =
		tried[0] ? stand(election, tried[0]) : (struct type_candidate){ 0 };
	for (const struct ballot *ballot = election->ballots;
	     ballot < election->end && tried_count < MOST_CANDIDATES; ballot++) {
		struct type *type = ballot->instruction ? ballot->instruction->type : NULL;
		for (size_t i = 0; type && i < tried_count; i++)
			if (type_alike(type, tried[i]))
				type = NULL;
		if (!type)
			continue;
		struct type_candidate candidate = stand(election, tried[tried_count++] = type);
		if (beats(&candidate, &best))
			best = candidate;
	}
	return best;
}

static struct typing elect(struct naming *naming, const struct election *election)
{
	const struct brood *brood = election->brood;
	struct type_candidate winner = find_winner(election);
	if (!winner.type || winner.for_it <= 0)
		return (struct typing){ 0 };
	/* Without the allocation's word, samples that say nothing leave room for doubt. */
	bool received = brood->receiver && inside_part(winner.type, 0, brood->receiver) == 0;
	double doubt = received ? 0 : 1 + winner.silent / 10;
	double confidence = winner.for_it / (winner.for_it + winner.against + doubt);
	if (confidence < LEAST_CONFIDENCE)
		return (struct typing){ 0 };
	int64_t size = winner.type->size;
	bool is_header = !winner.repeats && !winner.type->is_open && brood->max_size > size;
	return (struct typing){
		.layout = layout_of(&naming->layouts, winner.type),
		.sure = confidence >= SURE_CONFIDENCE && type_is_record(winner.type),
		.confidence = confidence,
		.element_size = winner.repeats ? size : 0,
		.typed_bytes = is_header ? size : 0,
	};
}

/* An object goes by the type of its most sampled brood, as surely as that is all of it. */
static void elect_broods(struct naming *naming, const struct ballot *ballots,
			 const struct ballot *end)
{
	struct object *object = ballots->brood->object;
	double all = 0, most = 0;
	while (ballots < end) {
		struct election election = { ballots->brood, ballots };
		double samples = 0;
		for (; ballots < end && ballots->brood == election.brood; ballots++)
			samples += ballots->samples;
		election.end = ballots;
		election.brood->typing = elect(naming, &election);
		if (samples > most)
			object->typing = election.brood->typing;
		most = MAX(most, samples);
		all += samples;
	}
	object->typing.confidence *= most / MAX(all, 1);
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
		origin->brood = object_brood(naming, object, NULL, origin->size, origin->size);
	return origin->brood;
}

struct error *votes_count(struct naming *naming)
{
	AUTO_VEC VEC(struct ballot) ballots = { 0 };
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_ballots));
	while (db_next(&rows)) {
		const struct named_instruction *instruction =
			naming_find(&naming->instructions, &rows, "instruction_id");
		struct ballot ballot = {
			.brood =
				brood_of(naming, naming_find(&naming->origins, &rows, "origin_id")),
			.instruction = instruction && instruction->layout ? instruction : NULL,
			.samples = db_real(&rows, "samples"),
			.min_offset = db_int(&rows, "min_offset"),
			.max_offset = db_int(&rows, "max_offset"),
			.width = db_int(&rows, "width"),
		};
		if (ballot.brood)
			TRY_ALLOC(vec_push(&ballots, ballot));
	}
	TRY(db_rows_error(&rows));
	vec_sort(&ballots, compare_ballots);
	for (size_t first = 0, end = 0; first < ballots.count; first = end) {
		const struct object *object = ballots.items[first].brood->object;
		while (end < ballots.count && ballots.items[end].brood->object == object)
			end++;
		elect_broods(naming, ballots.items + first, ballots.items + end);
	}
	return NULL;
}
