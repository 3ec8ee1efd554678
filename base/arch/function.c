#include "base/arch/function.h"

#include <assert.h>

#include "base/number.h"
#include "base/sorted.h"

enum {
	/* In instructions: enough to align to a cache line with nops of one byte. */
	LONGEST_PADDING = 64
};

static int compare_jumps(const void *left, const void *right)
{
	const struct x86_jump *a = left, *b = right;
	return a->target != b->target ? COMPARE(a->target, b->target)
				      : COMPARE(a->source, b->source);
}

static int compare_instructions(const void *left, const void *right)
{
	const struct x86_instruction *a = left, *b = right;
	return COMPARE(a->address, b->address);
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
	__auto_type decode = function->keeps_instructions ? x86_decode : x86_decode_flow;
	while ((at += count_filling(piece->bytes + at, end - at)) < end) {
		struct x86_instruction found;
		if (!decode(piece->bytes + at, end - at, piece->address + at, &found)) {
			at++;
			continue;
		}
		piece->marks[at] =
			(struct x86_mark){ found.length, found.flow, found.operation == X86_NOP };
		at += found.length;
		if (function->keeps_instructions)
			TRY_ALLOC(vec_push(&function->instructions, found));
		if (found.flow == X86_FLOW_JUMP || found.flow == X86_FLOW_BRANCH)
			TRY_ALLOC(vec_push(&function->jumps,
					   (struct x86_jump){ found.target, found.address }));
	}
	return NULL;
}

struct error *x86_function_add(struct x86_function *function, uint64_t address, uint8_t *bytes,
			       size_t size, uint64_t boundary)
{
	function->is_indexed = false;
	size = MIN(size, UINT64_MAX - address); /* so that no address in it wraps round */
	struct x86_piece piece = { address, size, bytes, calloc(size + 1, sizeof(*piece.marks)) };
	if (!piece.marks || !vec_push(&function->pieces, piece)) {
		free(piece.marks);
		free(bytes);
		return &error_no_memory;
	}
	size_t middle = boundary - address < size ? boundary - address : 0;
	TRY(sweep(function, &piece, 0, middle));
	return sweep(function, &piece, middle, size);
}

void x86_function_index(struct x86_function *function)
{
	vec_sort(&function->jumps, compare_jumps);
	const struct x86_instruction *kept = function->instructions.items;
	for (size_t i = 1; i < function->instructions.count; i++)
		if (kept[i].address < kept[i - 1].address)
			vec_sort(&function->instructions, compare_instructions);
	function->is_indexed = true;
}

void x86_function_clear(struct x86_function *function)
{
	VEC_FOREACH(piece, &function->pieces) {
		free(piece->bytes);
		free(piece->marks);
	}
	vec_free(&function->pieces);
	vec_free(&function->jumps);
	vec_free(&function->instructions);
	*function = (struct x86_function){ 0 };
}

size_t x86_function_footprint_bytes(const struct x86_function *function)
{
	size_t bytes = function->jumps.capacity * sizeof(struct x86_jump) +
		       function->pieces.capacity * sizeof(struct x86_piece) +
		       function->instructions.capacity * sizeof(struct x86_instruction);
	VEC_FOREACH(piece, &function->pieces)
		bytes += piece->size * (1 + sizeof(*piece->marks));
	return bytes;
}

const struct x86_piece *x86_function_piece(const struct x86_function *function, uint64_t address)
{
	VEC_FOREACH(piece, &function->pieces)
		if (address - piece->address < piece->size)
			return piece;
	return NULL;
}

struct x86_mark *x86_function_mark(const struct x86_function *function, uint64_t address)
{
	const struct x86_piece *piece = x86_function_piece(function, address);
	struct x86_mark *mark = piece ? &piece->marks[address - piece->address] : NULL;
	return mark && mark->length ? mark : NULL;
}

size_t x86_function_kept_from(const struct x86_function *function, uint64_t address)
{
	return SORTED_COUNT(i, function->instructions.count,
			    function->instructions.items[i].address < address);
}

bool x86_function_decode(const struct x86_function *function, uint64_t address,
			 struct x86_instruction *instruction)
{
	assert(function->is_indexed);
	const struct x86_instruction *kept = function->instructions.items;
	size_t index = x86_function_kept_from(function, address);
	if (index < function->instructions.count && kept[index].address == address) {
		*instruction = kept[index];
		return true;
	}
	const struct x86_piece *piece = x86_function_piece(function, address);
	if (!piece)
		return false;
	size_t at = address - piece->address;
	return x86_decode(piece->bytes + at, piece->marks[at].length, address, instruction);
}

/* The length of the instruction that ends at offset `at`, or 0. */
static size_t length_before(const struct x86_piece *piece, size_t at)
{
	for (size_t back = 1; back <= MIN(at, X86_LONGEST_BYTES); back++)
		if (piece->marks[at - back].length == back)
			return back;
	return 0;
}

/* Whether it is a nop that nothing reaches, such as those that align the block after a jump. */
static bool is_padding(const struct x86_function *function, const struct x86_piece *piece,
		       size_t at)
{
	for (int i = 0; i < LONGEST_PADDING && piece->marks[at].is_nop; i++) {
		size_t jumps, back = length_before(piece, at);
		x86_function_jumps_to(function, piece->address + at, &jumps);
		if (jumps || !back)
			return false;
		at -= back;
		if (!x86_flow_runs_on(piece->marks[at].flow))
			return true;
	}
	return false;
}

size_t x86_function_step_back(const struct x86_function *function, uint64_t address)
{
	const struct x86_piece *piece = x86_function_piece(function, address);
	if (!piece)
		return 0;
	size_t at = address - piece->address, back = length_before(piece, at);
	bool falls = back && x86_flow_runs_on(piece->marks[at - back].flow) &&
		     !is_padding(function, piece, at - back);
	return falls ? back : 0;
}

bool x86_function_falls_into(const struct x86_function *function, uint64_t address,
			     struct x86_instruction *previous)
{
	size_t back = x86_function_step_back(function, address);
	return back && x86_function_decode(function, address - back, previous);
}

const struct x86_jump *x86_function_jumps_to(const struct x86_function *function, uint64_t target,
					     size_t *count)
{
	assert(function->is_indexed);
	const struct x86_jump *jumps = function->jumps.items;
	size_t first = SORTED_COUNT(i, function->jumps.count, jumps[i].target < target);
	size_t end = first;
	while (end < function->jumps.count && jumps[end].target == target)
		end++;
	*count = end - first;
	return *count ? &jumps[first] : NULL;
}

bool x86_function_only_predecessor(const struct x86_function *function, uint64_t address,
				   struct x86_instruction *previous)
{
	size_t count;
	const struct x86_jump *jumps = x86_function_jumps_to(function, address, &count);
	const struct x86_piece *piece = x86_function_piece(function, address);
	bool falls = x86_function_falls_into(function, address, previous);
	if (count + falls != 1 || !piece || piece->address == address)
		return false;
	if (falls)
		return previous->flow != X86_FLOW_CALL && previous->flow != X86_FLOW_KERNEL;
	return x86_function_decode(function, jumps->source, previous);
}
