#include "analyzer/names/claim.h"

#include "analyzer/names/flow/flow.h"
#include "analyzer/names/misfit.h"
#include "analyzer/names/types/inside.h"
#include "base/number.h"

enum {
	RECEIPT_BALLOTS = 5,	   /* what the allocation's own evidence is worth */
	LONGEST_PREFIX_BYTES = 64, /* that a wrapper keeps before an object */
	/* So many samples in the first element, and none in another, show that it is a header. */
	HEADER_SAMPLES = 8,
};

/* Of the typed samples, as stray addresses and misread code can explain. */
static const double MOST_DISSENT = 0.02;

/* What the samples show of an array. */
struct array_sighting {
	int64_t lo, hi;	 /* the elements that were accessed as such; hi is 0 if none was */
	uint64_t period; /* between them */
	double samples;
	bool indexed;	  /* the code steps from one to the next */
	bool shows_start; /* some access has one offset in them, unlike one along an inner array */
	bool fits_later;  /* some access beyond the first element fits, if only that of a member */
	bool has_tail;	  /* something else was accessed beyond them */
};

bool ballot_is_exact(const struct ballot *ballot)
{
	const struct named_instruction *instruction = ballot->instruction;
	return instruction->deduction->stride % (uint64_t)instruction->type->size == 0;
}

static bool is_received(const struct receipt *receipt, const struct claim *claim)
{
	return receipt->type && (!claim->start || receipt->may_shift) &&
	       inside_part(claim->type, 0, receipt->type) == 0;
}

static bool is_received_as_such(const struct receipt *receipt, const struct claim *claim)
{
	return is_received(receipt, claim) && type_alike(receipt->type, claim->type);
}

static bool is_true_at(const struct claim *claim, const struct named_instruction *instruction,
		       int64_t offset)
{
	offset -= claim->start;
	if (claim->repeats && offset > 0)
		offset %= claim->type->size;
	int64_t inner = inside_part(claim->type, offset, instruction->type);
	return inner >= 0 && layout_field_at(instruction->layout, inner) == instruction->field;
}

static bool supports(const struct ballot *ballot, const struct claim *claim)
{
	if (!is_true_at(claim, ballot->instruction, ballot->offsets.min) ||
	    !is_true_at(claim, ballot->instruction, ballot->offsets.max))
		return false;
	/* In a pool of several sizes, the first and the last may be in step by chance. */
	return !claim->repeats || is_received(&ballot->brood->receipt, claim) ||
	       !type_alike(ballot->instruction->type, claim->type) || !ballot_is_exact(ballot) ||
	       ballot->offsets.stride % (uint64_t)claim->type->size == 0;
}

/* Code that indexes an array in a struct may fold its offset, and so seem to mean a neighbour. */
static bool runs_inside(const struct ballot *ballot, const struct claim *claim)
{
	return !claim->repeats && type_alike(ballot->instruction->type, claim->type) &&
	       !ballot_is_exact(ballot) && ballot->offsets.min >= claim->start &&
	       ballot->offsets.max < claim->start + claim->type->size &&
	       ballot->brood->max_size == claim->start + claim->type->size;
}

/* Bytes may be anything's. So may numbers, in a struct that was allocated as exactly that. */
static bool can_contradict(const struct ballot *ballot, const struct claim *claim)
{
	const struct receipt *receipt = &ballot->brood->receipt;
	const struct type *type = ballot->instruction->type;
	if (runs_inside(ballot, claim))
		return false;
	bool is_certain = receipt->counted && !receipt->may_shift && !claim->type->is_open &&
			  type_is_record(claim->type) && type_alike(receipt->type, claim->type);
	return type_is_record(type) || !(is_certain || type_is_byte(type));
}

static void count_ballot(struct claim *claim, const struct ballot *ballot)
{
	const struct receipt *receipt = &ballot->brood->receipt;
	double *pile = &claim->silent;
	if (misfit_in_claim(ballot, claim)) {
		pile = &claim->against;
		claim->misfits += ballot->samples;
	} else if (!ballot->instruction) {
		/* An array of char that is read in words is an arena. */
		if (type_is_byte(claim->type) && ballot->in_words && !receipt->is_text)
			pile = &claim->against;
	} else if (supports(ballot, claim)) {
		pile = &claim->for_it;
	} else if (can_contradict(ballot, claim)) {
		pile = &claim->against;
	}
	*pile += ballot->samples;
}

static void count(const struct election *election, struct claim *claim)
{
	const struct receipt *receipt = &election->brood->receipt;
	for (const struct ballot *ballot = election->ballots; ballot < election->end; ballot++)
		if (ballot->offsets.min < claim->hi && ballot->offsets.max >= claim->lo)
			count_ballot(claim, ballot);
	bool received = is_received(receipt, claim);
	if (received)
		claim->for_it += RECEIPT_BALLOTS;
	else if (receipt->type && !type_is_byte(receipt->type) && claim->lo < receipt->type->size)
		claim->against += RECEIPT_BALLOTS;
	/* Without the allocation's word, samples that say nothing leave room for doubt. */
	double doubt = received ? 0 : 1 + claim->silent / 10;
	claim->confidence = claim->for_it / (claim->for_it + claim->against + doubt);
	/* What contradicts a type that no pointer received is likely another type in a pool. */
	claim->is_placed &= claim->against <= (received ? MOST_DISSENT * claim->for_it : 0) &&
			    claim->misfits < REUSE_SAMPLES;
}

/* A mutex at a block's start, or a class with virtual functions, is part of something larger. */
static bool can_be_header(const struct type *type)
{
	return !type_is_foreign(type) && !type_is_polymorphic(type);
}

struct claim claim_single(const struct election *election, struct type *type, int64_t start)
{
	const struct brood *brood = election->brood;
	const struct receipt *receipt = &brood->receipt;
	struct claim claim = { type, start, start, start + type->size };
	bool as_such = is_received_as_such(receipt, &claim), fills = claim.hi == brood->max_size;
	if ((claim.hi > brood->max_size && !type->is_open) || (start && !as_such) ||
	    start > LONGEST_PREFIX_BYTES || (!type_is_record(type) && !fills))
		return (struct claim){ 0 };
	/* The first element of an array that was reused is no header. */
	if (as_such && receipt->counted && !fills && misfit_shows_reuse(election, type))
		return (struct claim){ 0 };
	claim.is_whole = fills || type->is_open || (as_such && can_be_header(type));
	/* Blocks of other sizes may hold other types. */
	claim.is_placed = type->is_open || brood->min_size == brood->max_size ||
			  (as_such && brood->min_size >= claim.hi);
	if (type->is_open && !(as_such && receipt->shared))
		claim.hi = INT64_MAX;
	count(election, &claim);
	/* Only samples can show where a wrapper's own header ends. */
	if (receipt->may_shift && brood->max_size != type->size && claim.for_it <= RECEIPT_BALLOTS)
		claim.is_placed = false;
	return start && !claim.is_placed ? (struct claim){ 0 } : claim;
}

/* An array at a struct's end may run on past it, whatever its declared length. */
static bool may_run_on(const struct ballot *ballot)
{
	const struct type *type = ballot->instruction->type;
	if (type->kind != TYPE_STRUCT || !type->member_count)
		return false;
	const struct member *last = &type->members[type->member_count - 1];
	return ballot->instruction->deduction->offset >= last->offset &&
	       (type->is_open || !ballot_is_exact(ballot));
}

/* A member shows them only by its step, as a payload can fit some member of a header anywhere. */
static bool shows_elements(const struct ballot *ballot, const struct claim *claim)
{
	const struct type *type = ballot->instruction->type;
	if (type_alike(type, claim->type))
		return !may_run_on(ballot);
	return !claim->type->is_open && !ballot->brood->receipt.shared && ballot_is_exact(ballot) &&
	       ballot->offsets.stride == (uint64_t)claim->type->size;
}

static void add_sighting(struct array_sighting *seen, const struct ballot *ballot,
			 const struct claim *claim)
{
	int64_t size = claim->type->size;
	int64_t first = ballot->offsets.min - (ballot->offsets.min - claim->start) % size;
	int64_t last = ballot->offsets.max - (ballot->offsets.max - claim->start) % size;
	bool exact = ballot_is_exact(ballot);
	seen->period = gcd(seen->period, exact ? ballot->offsets.stride : (uint64_t)(last - first));
	if (seen->hi)
		seen->period = gcd(seen->period, (uint64_t)llabs(first - seen->lo));
	seen->lo = seen->hi ? MIN(seen->lo, first) : first;
	seen->hi = MAX(seen->hi, last + size);
	seen->samples += ballot->samples;
	int64_t place = ballot->instruction->deduction->offset;
	seen->shows_start |= exact && (!type_alike(ballot->instruction->type, claim->type) ||
				       ballot->offsets.min - first == place ||
				       ballot->offsets.max - last == place);
	seen->indexed |= exact && ballot->instruction->deduction->stride;
}

static struct array_sighting sight(const struct election *election, const struct claim *claim)
{
	struct array_sighting seen = { 0 };
	int64_t last_other = -1;
	for (const struct ballot *ballot = election->ballots; ballot < election->end; ballot++) {
		if (!ballot->instruction)
			continue;
		const struct type *type = ballot->instruction->type;
		if (!supports(ballot, claim) || misfit_in_claim(ballot, claim)) {
			last_other = MAX(last_other, ballot->offsets.max);
			continue;
		}
		if (shows_elements(ballot, claim))
			add_sighting(&seen, ballot, claim);
		if (!type_is_byte(type))
			seen.fits_later |= ballot->offsets.max - claim->start >= claim->type->size;
	}
	seen.has_tail = last_other >= seen.hi;
	return seen;
}

static bool fills_blocks(const struct brood *brood, const struct claim *claim)
{
	int64_t size = claim->type->size;
	if (brood->receipt.is_rounded && !brood->receipt.may_shift && !claim->start)
		return true;
	return (brood->max_size - claim->start) % size == 0 &&
	       (claim->start ? brood->min_size - claim->start : brood->size_gcd) % size == 0;
}

/* No sample shows a second element, and a header with a payload can have any size. */
static bool is_likely_array(const struct brood *brood, const struct type *type,
			    const struct array_sighting *seen)
{
	if (!type_is_record(type))
		return true;
	if (type->is_open ||
	    (!seen->fits_later && !seen->indexed &&
	     (seen->samples >= HEADER_SAMPLES || brood->max_size / type->size <= FEW_ELEMENTS)))
		return false;
	return seen->indexed || receipt_is_indexed(&brood->receipt);
}

struct claim claim_array(const struct election *election, struct type *type, int64_t start)
{
	const struct brood *brood = election->brood;
	const struct receipt *receipt = &brood->receipt;
	struct claim claim = { type, start, start, INT64_MAX, .repeats = true };
	if ((brood->max_size - start) / type->size < 2 ||
	    (receipt->is_flat_table && type_is_byte(type)))
		return (struct claim){ 0 };
	struct array_sighting seen = sight(election, &claim);
	bool as_such = is_received_as_such(receipt, &claim), fills = fills_blocks(brood, &claim);
	bool is_alone = fills && !seen.has_tail && !receipt->shared;
	int64_t count_seen = (seen.hi - seen.lo) / type->size;
	claim.is_whole = claim.is_placed = true;
	if (!as_such || !((fills && receipt->counted) ||
			  (is_alone && (count_seen > 1 || is_likely_array(brood, type, &seen))))) {
		/* With gaps between them, they are members of larger elements. */
		bool adjoin = type_is_record(type) && seen.period == (uint64_t)type->size;
		if (count_seen < 2 || !(as_such || adjoin || seen.indexed))
			return (struct claim){ 0 };
		claim.lo = as_such && !start ? 0 : seen.lo;
		claim.hi = seen.hi;
		claim.is_whole = as_such || count_seen > FEW_ELEMENTS ||
				 seen.hi - seen.lo > brood->max_size / 2;
		/* Where something else follows, it starts elsewhere in a block of another size. */
		claim.is_placed = is_alone || brood->min_size == brood->max_size;
		claim.is_placed &= seen.shows_start || (as_such && !receipt->may_shift);
	}
	count(election, &claim);
	return claim;
}
