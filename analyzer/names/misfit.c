#include "analyzer/names/misfit.h"

#include "analyzer/names/flow/flow.h"
#include "analyzer/names/types/inside.h"

enum {
	PAGE_BYTES = 4096
};

bool misfit_in_number(const struct deduction *code, const struct type *type, int64_t offset)
{
	return code && code->number &&
	       inside_other_number(type, offset, code->number == X86_NUMBER_FLOAT);
}

/* Steps that are no whole elements must stay within an array in the element. */
static bool is_out_of_step(const struct ballot *ballot, const struct type *type, int64_t offset)
{
	const struct deduction *code = ballot->code;
	uint64_t step = code->loop_step, size = (uint64_t)type->size;
	/* A pointer's stride only divides the true one. Samples tell, unless they are faults. */
	uint64_t seen = ballot->offsets.stride;
	if (!step && ballot->instruction && code->stride > 1 &&
	    (seen % size || (seen && seen % PAGE_BYTES == 0)))
		step = code->stride;
	return type_is_record(type) && step % size && !inside_array(type, offset, step);
}

static bool misfits_at(const struct ballot *ballot, const struct claim *claim, int64_t offset)
{
	if (offset < claim->lo || offset >= claim->hi)
		return false;
	offset -= claim->start;
	if (claim->repeats)
		offset %= claim->type->size;
	return misfit_in_number(ballot->code, claim->type, offset) ||
	       (claim->repeats && is_out_of_step(ballot, claim->type, offset));
}

bool misfit_in_claim(const struct ballot *ballot, const struct claim *claim)
{
	const struct type *own = ballot->instruction ? ballot->instruction->type : NULL;
	if (type_alike(ballot->refuted, claim->type))
		return true;
	if (!ballot->code || type_is_byte(own))
		return false;
	/* A pointer to a struct says more than the code does. */
	if (type_is_record(own))
		return claim->repeats && ballot->code->stride && own->size == claim->type->size &&
		       inside_part(claim->type, 0, own) < 0 && inside_part(own, 0, claim->type) < 0;
	/* Both ends, as one address may be stray, or be where an access ran into the next page. */
	return misfits_at(ballot, claim, ballot->offsets.min) &&
	       misfits_at(ballot, claim, ballot->offsets.max);
}

bool misfit_shows_reuse(const struct election *election, struct type *type)
{
	if (!type_is_record(type) || type->is_open)
		return false;
	struct claim claim = { type, .hi = INT64_MAX, .repeats = true };
	for (const struct ballot *ballot = election->ballots; ballot < election->end; ballot++)
		if (misfit_in_claim(ballot, &claim))
			claim.misfits += ballot->samples;
	return claim.misfits >= REUSE_SAMPLES;
}
