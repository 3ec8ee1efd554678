#include "analyzer/names/cast.h"

#include "analyzer/names/flow/flow.h"
#include "analyzer/names/wrapper.h"
#include "base/text.h"

/* Whether it starts beyond its pointer's object, in blocks that are hardly arrays of those. */
static bool is_suspect(const struct ballot *ballot)
{
	const struct brood *brood = ballot->brood;
	const struct type *type = ballot->instruction ? ballot->instruction->type : NULL;
	if (!type_is_record(type) || type->is_open)
		return false;
	int64_t skipped = ballot->instruction->deduction->skipped_bytes / type->size;
	bool received = type_alike(type, brood->receipt.type);
	bool fills = brood->size_gcd % type->size == 0;
	if (skipped <= 0 || (received && fills && brood->receipt.counted))
		return false;
	if (received && (!fills || skipped > FEW_ELEMENTS))
		return true;
	return (received || !brood->receipt.type) && brood->max_size / type->size <= FEW_ELEMENTS;
}

/* A table that grows moves its buckets as raw memory, which is no use of any field. */
static bool moves_buckets(const struct named_instruction *instruction)
{
	return text_starts_with(instruction->frames->function ?: "", "core::ptr::copy") &&
	       instruction->frame_count > 1 && wrapper_is_flat_table(&instruction->frames[1]);
}

/* One pointer leads to a table's buckets, which are aligned, and its control bytes, which are not.
 */
static bool misreads_table(const struct ballot *ballot)
{
	if (!ballot->instruction || !ballot->instruction->type ||
	    !ballot->brood->receipt.is_flat_table)
		return false;
	const struct type *type = ballot->instruction->type;
	uint64_t stride = ballot->offsets.stride;
	if (type_is_byte(type))
		return stride != 1;
	return moves_buckets(ballot->instruction) ||
	       ((!type_is_record(type) || ballot_is_exact(ballot)) &&
		stride % (uint64_t)type->alignment);
}

/* Whether plain indexing, such as a[i] beside a[i + 1], shows the array to reach that far. */
static bool is_confirmed(const struct ballot *suspect, const struct ballot *other,
			 const struct ballot *end)
{
	for (; other < end; other++)
		if (other->instruction && other->offsets.max >= suspect->offsets.min &&
		    type_alike(other->instruction->type, suspect->instruction->type) &&
		    !is_suspect(other))
			return true;
	return false;
}

void casts_unmask(struct ballot *ballots, struct ballot *end)
{
	for (struct ballot *first = ballots, *next = first; first < end; first = next) {
		while (next < end && next->brood == first->brood)
			next++;
		for (struct ballot *ballot = first; ballot < next; ballot++)
			if (misreads_table(ballot) ||
			    (is_suspect(ballot) && !is_confirmed(ballot, first, next)))
				instruction_forget_type(TAKE(ballot->instruction));
	}
	for (struct ballot *ballot = ballots; ballot < end; ballot++)
		if (ballot->instruction && !ballot->instruction->type)
			ballot->instruction = NULL;
}
