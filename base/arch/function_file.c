#include "base/arch/function_file.h"

#include "base/number.h"
#include "base/text.h"

/* These bound the work for one function. A compiler makes one cold part, or none. */
enum {
	LARGEST_PIECE_BYTES = 1 << 20,
	MOST_PIECES = 8,
};

struct error *x86_function_read(struct x86_function *function, struct elf_file *elf,
				uint64_t address, size_t size)
{
	if (!size)
		return NULL;
	uint8_t *bytes = malloc(size);
	TRY_ALLOC(bytes);
	return x86_function_add(function, address, bytes, elf_file_read(elf, address, bytes, size),
				0);
}

/* The next range that the first piece jumps into and that may jump back: not a tail call's. */
static bool find_distant_part(const struct x86_function *function, struct elf_file *elf,
			      uint64_t *after, uint64_t *start, uint64_t *end)
{
	VEC_FOREACH(jump, &function->jumps) {
		if (jump->target <= *after || x86_function_piece(function, jump->target) ||
		    x86_function_piece(function, jump->source) != function->pieces.items)
			continue;
		const struct x86_mark *mark = x86_function_mark(function, jump->source);
		if (!mark || !elf_file_function_range(elf, jump->target, start, end) ||
		    (mark->flow == X86_FLOW_JUMP && jump->target == *start))
			continue;
		*after = jump->target;
		return true;
	}
	return false;
}

/* If another piece jumps to the start of the first, that is the cold part, and is not called. */
static uint64_t find_entry(const struct x86_function *function)
{
	const struct x86_piece *first = function->pieces.items;
	if (!first)
		return 0;
	size_t count;
	const struct x86_jump *jumps = x86_function_jumps_to(function, first->address, &count);
	for (size_t i = 0; i < count; i++)
		if (x86_function_piece(function, jumps[i].source) != first)
			return 0;
	return first->address;
}

struct error *x86_function_load(struct x86_function *function, struct elf_file *elf, uint64_t start,
				uint64_t end)
{
	uint64_t after = 0;
	do {
		if (end > start && end - start <= LARGEST_PIECE_BYTES)
			TRY(x86_function_read(function, elf, start, end - start));
		x86_function_index(function);
	} while (function->pieces.count < MOST_PIECES &&
		 find_distant_part(function, elf, &after, &start, &end));
	function->entry = find_entry(function);
	return NULL;
}

static bool never_returns(const char *name)
{
	static const char *const known[] = {
		"abort@",	  "exit@",	 "__assert_fail",      "__stack_chk_fail",
		"_Unwind_Resume", "__cxa_throw", "_ZN4core9panicking", "_ZSt9terminate",
	};
	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (name[0] == known[i][0] && text_starts_with(name, known[i]))
			return true;
	return text_starts_with(name, "_ZSt") && strstr(name, "__throw_");
}

void x86_function_mark_dead_ends(struct x86_function *function, struct elf_file *elf)
{
	VEC_FOREACH(piece, &function->pieces) {
		for (size_t at = 0; at < piece->size; at += MAX(piece->marks[at].length, 1)) {
			struct x86_mark *mark = &piece->marks[at];
			struct x86_instruction call;
			if (mark->flow != X86_FLOW_CALL ||
			    !x86_function_decode(function, piece->address + at, &call) ||
			    !call.target)
				continue;
			const struct elf_symbol *callee =
				elf_file_symbol_at(elf, ELF_FUNCTION, call.target);
			if (callee && never_returns(callee->name))
				mark->flow = X86_FLOW_STOP;
		}
	}
}
