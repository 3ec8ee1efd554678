#include "base/arch/function.h"

#include "base/number.h"

enum {
	LONGEST_PADDING = 64 /* instructions */
};

static int compare_jumps(const void *left, const void *right)
{
	const struct x86_jump *a = left, *b = right;
	return a->target != b->target ? COMPARE(a->target, b->target)
				      : COMPARE(a->source, b->source);
}

/* Zeros decode, as `add %al,(%rax)`, but two in a row are filling. */
static size_t count_filling(const uint8_t *bytes, size_t size)
{
	size_t zeros = 0;
	while (zeros < size && !bytes[zeros])
		zeros++;
	return zeros >= 2 ? zeros : 0;
}

static struct error *sweep(struct x86_function *function, const struct x86_piece *piece, size_t at,
			   size_t end)
{
	while ((at += count_filling(piece->bytes + at, end - at)) < end) {
		struct x86_instruction found;
		if (!x86_decode_flow(piece->bytes + at, end - at, piece->address + at, &found)) {
			at++;
			continue;
		}
		piece->lengths[at] = found.length;
		at += found.length;
		if (found.flow == X86_FLOW_JUMP || found.flow == X86_FLOW_BRANCH)
			TRY_ALLOC(vec_push(&function->jumps,
					   (struct x86_jump){ found.target, found.address }));
	}
	return NULL;
}

struct error *x86_function_add(struct x86_function *function, uint64_t address, uint8_t *bytes,
			       size_t size, uint64_t boundary)
{
	struct x86_piece piece = { address, size, bytes, calloc(size + 1, 1) };
	if (!piece.lengths || !vec_push(&function->pieces, piece)) {
		free(piece.lengths);
		free(bytes);
		return &error_no_memory;
	}
	size_t middle = boundary - address < size ? boundary - address : 0;
	TRY(sweep(function, &piece, 0, middle));
	TRY(sweep(function, &piece, middle, size));
	vec_sort(&function->jumps, compare_jumps);
	return NULL;
}

void x86_function_clear(struct x86_function *function)
{
	VEC_FOREACH(piece, &function->pieces) {
		free(piece->bytes);
		free(piece->lengths);
	}
	vec_free(&function->pieces);
	vec_free(&function->jumps);
}

size_t x86_function_footprint_bytes(const struct x86_function *function)
{
	size_t bytes = function->jumps.capacity * sizeof(struct x86_jump) +
		       function->pieces.capacity * sizeof(struct x86_piece);
	VEC_FOREACH(piece, &function->pieces)
		bytes += 2 * piece->size;
	return bytes;
}

const struct x86_piece *x86_function_piece(const struct x86_function *function, uint64_t address)
{
	VEC_FOREACH(piece, &function->pieces)
		if (address - piece->address < piece->size)
			return piece;
	return NULL;
}

bool x86_function_decode(const struct x86_function *function, uint64_t address,
			 struct x86_instruction *instruction)
{
	const struct x86_piece *piece = x86_function_piece(function, address);
	if (!piece)
		return false;
	size_t at = address - piece->address;
	return x86_decode(piece->bytes + at, piece->lengths[at], address, instruction);
}

static bool decode_before(const struct x86_function *function, uint64_t address,
			  struct x86_instruction *previous)
{
	const struct x86_piece *piece = x86_function_piece(function, address);
	size_t at = piece ? address - piece->address : 0;
	for (size_t back = 1; back <= MIN(at, X86_LONGEST_BYTES); back++)
		if (piece->lengths[at - back] == back)
			return x86_function_decode(function, address - back, previous);
	return false;
}

/* Whether it is a nop that nothing reaches, such as those that align the block after a jump. */
static bool is_padding(const struct x86_function *function, struct x86_instruction instruction)
{
	for (int i = 0; i < LONGEST_PADDING && instruction.operation == X86_NOP; i++) {
		size_t jumps;
		x86_function_jumps_to(function, instruction.address, &jumps);
		if (jumps || !decode_before(function, instruction.address, &instruction))
			return false;
		if (!x86_runs_on(&instruction))
			return true;
	}
	return false;
}

bool x86_function_falls_into(const struct x86_function *function, uint64_t address,
			     struct x86_instruction *previous)
{
	return decode_before(function, address, previous) && x86_runs_on(previous) &&
	       !is_padding(function, *previous);
}

const struct x86_jump *x86_function_jumps_to(const struct x86_function *function, uint64_t target,
					     size_t *count)
{
	const struct x86_jump *jumps = function->jumps.items;
	size_t low = 0, high = function->jumps.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (jumps[middle].target < target)
			low = middle + 1;
		else
			high = middle;
	}
	while (high < function->jumps.count && jumps[high].target == target)
		high++;
	*count = high - low;
	return *count ? &jumps[low] : NULL;
}
