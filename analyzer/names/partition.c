#include "analyzer/names/partition.h"

#include "analyzer/names/flow/flow.h"
#include "analyzer/names/misfit.h"
#include "analyzer/names/types/payload.h"
#include "base/number.h"

enum {
	MOST_CANDIDATES = 16,
	MOST_CLAIMS = 3, /* such as a header and two arrays */
};

static const double LEAST_CONFIDENCE = 0.9;

struct winners {
	struct claim claims[MOST_CLAIMS];
	size_t count;
};

/* Of two that explain as much, the one that holds the other says more; else the first stays. */
static void consider(const struct winners *winners, struct claim *best, struct claim claim)
{
	if (!claim.type || claim.confidence < LEAST_CONFIDENCE)
		return;
	for (size_t i = 0; i < winners->count; i++)
		if (claim.lo < winners->claims[i].hi && winners->claims[i].lo < claim.hi)
			return;
	if (!best->type || claim.for_it > best->for_it ||
	    (claim.for_it == best->for_it && claim.type->size > best->type->size))
		*best = claim;
}

/* Where the ballot's first sample puts the start of its type; 0 if it leaves that open. */
static int64_t start_shown_by(const struct ballot *ballot)
{
	int64_t offset = ballot->instruction->deduction->offset;
	return ballot_is_exact(ballot) && !ballot->instruction->type->is_open
		       ? MAX(ballot->offsets.min - offset, 0)
		       : 0;
}

static void try_type(const struct election *election, const struct winners *winners,
		     struct type *type, int64_t shown, struct claim *best)
{
	/* A header or new[]'s count comes first, so what the elements leave over is before them. */
	int64_t spare = MAX(election->brood->max_size - type->size, 0);
	consider(winners, best, claim_array(election, type, 0));
	consider(winners, best, claim_single(election, type, 0));
	if (shown % type->size)
		consider(winners, best, claim_array(election, type, shown % type->size));
	if (spare % type->size && spare % type->size != shown % type->size)
		consider(winners, best, claim_array(election, type, spare % type->size));
	if (shown ?: spare)
		consider(winners, best, claim_single(election, type, shown ?: spare));
}

static struct claim find_winner(const struct election *election, const struct winners *winners)
{
	struct claim best = { 0 };
	if (election->brood->receipt.type)
		try_type(election, winners, election->brood->receipt.type, 0, &best);
	struct type *tried[MOST_CANDIDATES];
	size_t tried_count = 0;
	for (const struct ballot *ballot = election->ballots;
	     ballot < election->end && tried_count < MOST_CANDIDATES; ballot++) {
		struct type *type =
			ballot->instruction && !ballot->spent ? ballot->instruction->type : NULL;
		for (size_t i = 0; type && i < tried_count; i++)
			if (type_alike(type, tried[i]))
				type = NULL;
		if (type)
			try_type(election, winners, tried[tried_count++] = type,
				 start_shown_by(ballot), &best);
	}
	return best;
}

static bool is_within(const struct ballot *ballot, int64_t lo, int64_t hi)
{
	return ballot->offsets.min >= lo && ballot->offsets.max < hi;
}

static struct winners find_winners(const struct election *election)
{
	struct winners winners = { 0 };
	while (winners.count < MOST_CLAIMS) {
		struct claim claim = find_winner(election, &winners);
		if (!claim.type)
			break;
		winners.claims[winners.count++] = claim;
		for (struct ballot *ballot = election->ballots; ballot < election->end; ballot++)
			ballot->spent |= is_within(ballot, claim.lo, claim.hi);
	}
	return winners;
}

/* A ballot that reaches beyond the range counts in proportion. */
static double samples_in(const struct ballot *ballot, int64_t lo, int64_t hi)
{
	return ballot->samples * offsets_part_in(&ballot->offsets, lo, hi);
}

static struct typing typing_of(struct naming *naming, const struct claim *claim)
{
	return (struct typing){
		.layout = layout_of(&naming->layouts, claim->type),
		.sure = claim->is_placed && type_is_record(claim->type),
		.confidence = claim->confidence,
		.element_size = claim->repeats ? claim->type->size : 0,
		.start = claim->start,
		.lo = claim->lo,
		.hi = claim->hi,
	};
}

/* The object that a library's node or control block holds is what the program knows it by. */
static size_t unwrap(const struct claim *claim, struct claim *pieces)
{
	int64_t offset;
	struct type *payload = claim->repeats ? NULL : payload_of(claim->type, &offset);
	pieces[0] = *claim;
	if (!payload)
		return 1;
	pieces[1] = pieces[2] = *claim;
	pieces[1].type = payload;
	pieces[0].hi = pieces[1].lo = pieces[1].start = claim->start + offset;
	pieces[2].lo = pieces[1].hi = pieces[1].lo + payload->size;
	return 3;
}

/*
 * Whether the type is that of whole objects, though it has not won: the samples may be too few, or
 * the block a pool in which objects of several sizes lie at no common step.
 */
static bool shows_whole_objects(const struct election *election, const struct ballot *ballot)
{
	struct type *type = ballot->instruction->type;
	uint64_t stride = ballot->offsets.stride;
	if (election->brood->receipt.counted)
		return false;
	/* Pools align their objects. Smaller steps come from stray addresses. */
	bool is_pooled = stride >= sizeof(void *) && stride < (uint64_t)type->size;
	return claim_single(election, type, 0).is_whole ||
	       claim_array(election, type, start_shown_by(ballot) % type->size).is_whole ||
	       (!type_is_foreign(type) && is_pooled && ballot_is_exact(ballot) &&
		ballot->offsets.max - ballot->offsets.min > type->size);
}

/* Whether the samples get the type of a whole element from their addresses. */
static bool is_renamed(const struct winners *winners, const struct ballot *ballot)
{
	for (const struct claim *claim = winners->claims; claim < winners->claims + winners->count;
	     claim++)
		if (is_within(ballot, claim->lo, claim->hi))
			return claim->is_whole && claim->is_placed;
	return false;
}

static double count_untyped(const struct election *election)
{
	const struct brood *brood = election->brood;
	double untyped = 0;
	for (const struct ballot *ballot = election->ballots; ballot < election->end; ballot++) {
		if (ballot->instruction || ballot->by_allocator)
			continue;
		untyped += ballot->samples;
		for (size_t i = 0; i < brood->part_count; i++)
			untyped -= samples_in(ballot, brood->parts[i].lo, brood->parts[i].hi);
	}
	return untyped;
}

static void find_gap(const struct election *election, const struct winners *winners,
		     struct naming *naming, struct outcome *outcome)
{
	const struct ballot *hottest = election->ballots;
	while (hottest < election->end && !hottest->instruction && !hottest->by_allocator)
		hottest++;
	outcome->has_member_types =
		hottest < election->end &&
		(hottest->by_allocator ||
		 !(is_renamed(winners, hottest) || shows_whole_objects(election, hottest)));
	outcome->gap_samples = count_untyped(election);
	struct type *first = election->brood->receipt.type;
	if (!first && hottest < election->end && hottest->instruction)
		first = hottest->instruction->type;
	if (!election->brood->part_count && misfit_shows_reuse(election, first)) {
		outcome->gap = GAP_REUSED;
		outcome->gap_layout = layout_of(&naming->layouts, first);
		/* A type that most samples may not have must not stand for the object. */
		outcome->has_member_types |= 2 * outcome->gap_samples > election->samples;
	} else if (outcome->has_member_types && hottest->instruction && !outcome->typing.layout) {
		outcome->gap = GAP_MEMBERS;
		outcome->gap_layout = hottest->instruction->layout;
		outcome->gap_samples += hottest->samples;
	} else if (winners->count) {
		outcome->gap = winners->claims->is_placed ? GAP_BESIDE : GAP_MIXED;
		outcome->gap_layout = layout_of(&naming->layouts, winners->claims->type);
	}
}

/* An array speaks for the block if it has nearly all the samples but a header's. */
static bool speaks_for_block(const struct election *election, const struct winners *winners,
			     const struct claim *claim)
{
	double others = 0;
	for (const struct ballot *ballot = election->ballots; ballot < election->end; ballot++)
		if (ballot->instruction && !ballot->spent &&
		    !type_is_byte(ballot->instruction->type))
			others += ballot->samples - samples_in(ballot, claim->lo, claim->hi);
	for (const struct claim *other = winners->claims; other < winners->claims + winners->count;
	     other++)
		if (other->repeats && other->lo != claim->lo)
			others += other->for_it;
	return claim->is_whole && claim->for_it >= (claim->repeats ? LEAST_CONFIDENCE : 0.5) *
							   (claim->for_it + others);
}

struct outcome partition_elect(struct naming *naming, const struct election *election)
{
	struct winners winners = find_winners(election);
	struct claim pieces[3 * MOST_CLAIMS];
	size_t count = 0;
	for (size_t i = 0; i < winners.count; i++)
		count += unwrap(&winners.claims[i], pieces + count);

	struct outcome outcome = { 0 };
	double most = -1;
	for (const struct claim *piece = pieces; piece < pieces + count; piece++) {
		if (piece->lo == piece->hi)
			continue;
		struct typing typing = typing_of(naming, piece);
		if (piece->is_placed)
			brood_add_part(naming, election->brood, typing);
		double samples = 0;
		for (const struct ballot *ballot = election->ballots; ballot < election->end;
		     ballot++)
			samples += samples_in(ballot, piece->lo, piece->hi);
		if (samples > most && speaks_for_block(election, &winners, piece)) {
			most = samples;
			outcome.typing = typing;
		}
	}
	find_gap(election, &winners, naming, &outcome);
	return outcome;
}
