#include "analyzer/names/cast.h"

#include "analyzer/names/flow/flow.h"
#include "analyzer/names/misfit.h"
#include "analyzer/names/wrapper.h"
#include "base/text.h"

static bool reads_counted_array(const struct ballot *ballot)
{
	const struct receipt *receipt = &ballot->brood->receipt;
	const struct type *type = ballot->instruction ? ballot->instruction->type : NULL;
	return type_is_record(type) && !type->is_open && receipt->counted &&
	       type_alike(type, receipt->type) && ballot->brood->size_gcd % type->size == 0;
}

/* Whether it starts beyond its pointer's object, in blocks that are hardly arrays of those. */
static bool starts_beyond(const struct ballot *ballot)
{
	const struct brood *brood = ballot->brood;
	const struct type *type = ballot->instruction ? ballot->instruction->type : NULL;
	if (!type_is_record(type) || type->is_open)
		return false;
	int64_t skipped = ballot->instruction->deduction->skipped_bytes / type->size;
	bool received = type_alike(type, brood->receipt.type);
	bool fills = brood->size_gcd % type->size == 0;
	if (skipped <= 0 || reads_counted_array(ballot))
		return false;
	if (received && (!fills || skipped > FEW_ELEMENTS))
		return true;
	return (received || !brood->receipt.type) && brood->max_size / type->size <= FEW_ELEMENTS;
}

static const struct deduction *code_around(const struct named_instruction *access, size_t *count)
{
	const struct binary *binary = access->module->binary;
	return flow_findings_in(binary->debug, binary->elf,
				debug_info_function_at(binary->debug, access->address), count);
}

/* Whether its function walks along this field, but computes with another kind of number there. */
static bool is_refuted(const struct named_instruction *access)
{
	if (!access || !type_is_record(access->type) ||
	    !flow_steps_along(access->deduction, access->type))
		return false;
	size_t count;
	const struct deduction *all = code_around(access, &count);
	for (const struct deduction *code = all; code < all + count; code++)
		if (code->offset == access->deduction->offset &&
		    type_alike(code->type, access->type) && flow_steps_along(code, access->type) &&
		    misfit_in_number(code, code->type, code->offset))
			return true;
	return false;
}

/*
 * Whether the function uses the type as a header: it never indexes from the first element, or it
 * uses some field of a single one and never of an element, as with header->count.
 */
static bool is_used_as_header(const struct named_instruction *access)
{
	size_t count;
	const struct deduction *all = code_around(access, &count);
	uint64_t single = 0, indexed = 0; /* a bit for each 64th of the type */
	bool from_first = false;
	for (const struct deduction *code = all; code < all + count; code++) {
		if (code->local || !type_alike(code->type, access->type))
			continue;
		uint64_t bit = UINT64_C(1) << code->offset * 64 / access->type->size % 64;
		if (flow_steps_along(code, access->type)) {
			indexed |= bit;
			from_first |= code->skipped_bytes <= 0;
		} else if (!code->stride && !code->skipped_bytes) {
			single |= bit;
		}
	}
	return !from_first || single & ~indexed;
}

/*
 * ((struct point *)(header + 1))[i] is the instruction of header[i + 1] if their sizes are in step,
 * and that of header[i] if the loop runs backwards.
 */
static bool may_read_payload(const struct ballot *ballot)
{
	const struct receipt *receipt = &ballot->brood->receipt;
	const struct named_instruction *access = ballot->instruction;
	if (!access || !type_is_record(access->type) || access->type->is_open || receipt->counted ||
	    (receipt->type && !type_alike(receipt->type, access->type)) ||
	    !flow_steps_along(access->deduction, access->type))
		return false;
	return is_used_as_header(access);
}

/* A table that grows moves its buckets as raw memory, which is no use of any field. */
static bool moves_buckets(const struct named_instruction *instruction)
{
	return text_starts_with(instruction->frames->function ?: "", "core::ptr::copy") &&
	       instruction->frame_count > 1 && wrapper_is_flat_table(&instruction->frames[1]);
}

/* One pointer leads to a table's aligned buckets, and to its unaligned control bytes. */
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
		if (other->instruction && !other->is_suspect &&
		    other->offsets.max >= suspect->offsets.min &&
		    type_alike(other->instruction->type, suspect->instruction->type))
			return true;
	return false;
}

/* At how many of its two ends the ballot has its field, were the blocks arrays of its type. */
static int ends_in_place(const struct ballot *ballot)
{
	const struct named_instruction *access = ballot->instruction;
	int64_t size = access->type->size;
	return (layout_field_at(access->layout, ballot->offsets.min % size) == access->field) +
	       (layout_field_at(access->layout, ballot->offsets.max % size) == access->field);
}

/*
 * LLVM can describe a loop's pointer by a register that points into the element's middle. Its
 * accesses then miss their fields in an array whose start other code confirms.
 */
static bool has_false_pointer(const struct ballot *ballot, const struct ballot *other,
			      const struct ballot *end)
{
	if (!reads_counted_array(ballot) || ends_in_place(ballot))
		return false;
	for (; other < end; other++)
		if (reads_counted_array(other) && ends_in_place(other) == 2 &&
		    other->offsets.stride % (uint64_t)other->instruction->type->size == 0)
			return true;
	return false;
}

static void unmask_brood(struct ballot *first, struct ballot *end)
{
	for (struct ballot *ballot = first; ballot < end; ballot++) {
		if (ballot->refuted)
			instruction_forget_type(TAKE(ballot->instruction));
		ballot->is_suspect = starts_beyond(ballot) || may_read_payload(ballot);
	}
	for (struct ballot *ballot = first; ballot < end; ballot++) {
		bool is_cast = ballot->is_suspect && !is_confirmed(ballot, first, end);
		/* Nor may its samples get the type back from their addresses. */
		struct receipt *receipt = &ballot->brood->receipt;
		receipt->shared |= is_cast || (ballot->code && ballot->code->recast &&
					       type_alike(ballot->code->recast, receipt->type));
		if (is_cast || misreads_table(ballot) || has_false_pointer(ballot, first, end))
			instruction_forget_type(TAKE(ballot->instruction));
	}
}

void casts_unmask(struct ballot *ballots, struct ballot *end)
{
	/* First, as one instruction can have ballots in several broods. */
	for (struct ballot *ballot = ballots; ballot < end; ballot++)
		if (is_refuted(ballot->instruction))
			ballot->refuted = ballot->instruction->type;
	for (struct ballot *first = ballots, *next = first; first < end; first = next) {
		while (next < end && next->brood == first->brood)
			next++;
		unmask_brood(first, next);
	}
	for (struct ballot *ballot = ballots; ballot < end; ballot++)
		if (ballot->instruction && !ballot->instruction->type)
			ballot->instruction = NULL;
}
