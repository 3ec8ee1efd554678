#include "analyzer/names/cast.h"

#include "analyzer/names/flow/flow.h"

static bool is_of_received_type(const struct ballot *ballot)
{
	return ballot->instruction && type_is_record(ballot->instruction->type) &&
	       type_alike(ballot->instruction->type, ballot->brood->receipt.type);
}

static bool is_suspect(const struct ballot *ballot)
{
	const struct brood *brood = ballot->brood;
	if (!is_of_received_type(ballot) || ballot->instruction->type->is_open)
		return false;
	int64_t size = ballot->instruction->type->size;
	int64_t skipped = ballot->instruction->deduction->skipped_bytes / size;
	bool fills = brood->size_gcd % size == 0;
	return skipped > 0 && !(fills && brood->receipt.counted) &&
	       (!fills || skipped > FEW_ELEMENTS || brood->max_size / size <= FEW_ELEMENTS);
}

/* A table copies its buckets through pointers to bytes. Its control bytes are at any offset. */
static bool copies_buckets(const struct ballot *ballot)
{
	return ballot->instruction && type_is_byte(ballot->instruction->type) &&
	       ballot->brood->receipt.is_flat_table && ballot->offsets.stride != 1;
}

/* How far plain indexing, such as a[i] beside a[i + 1], shows the array to reach. */
static int64_t plain_reach(const struct ballot *ballot, const struct ballot *end)
{
	int64_t reach = 0;
	for (; ballot < end; ballot++)
		if (is_of_received_type(ballot) && !is_suspect(ballot) &&
		    ballot->offsets.max > reach)
			reach = ballot->offsets.max;
	return reach;
}

void casts_unmask(struct ballot *ballots, struct ballot *end)
{
	for (struct ballot *first = ballots, *next = first; first < end; first = next) {
		while (next < end && next->brood == first->brood)
			next++;
		int64_t reach = plain_reach(first, next);
		for (struct ballot *ballot = first; ballot < next; ballot++)
			if (copies_buckets(ballot) ||
			    (is_suspect(ballot) && ballot->offsets.min > reach))
				instruction_forget_type(TAKE(ballot->instruction));
	}
	for (struct ballot *ballot = ballots; ballot < end; ballot++)
		if (ballot->instruction && !ballot->instruction->type)
			ballot->instruction = NULL;
}
