#include "collector/recover/arrival.h"

#include "base/text.h"

enum {
	SHORTEST_CALL_BYTES = 2,
	LONGEST_CALL_BYTES = 8,
	STUB_BYTES = 16,
};

bool arrival_by(const struct snapshot *snapshot, const struct x86_instruction *transfer,
		const struct x86_state *state, uint64_t target)
{
	uint64_t bias = snapshot->bases.image, pointer;
	if (transfer->source.kind == X86_OPERAND_REGISTER)
		return state->registers[transfer->source.reg].bits == target + bias;
	if (transfer->source.kind != X86_OPERAND_MEMORY)
		return transfer->target == target;
	struct x86_value slot = x86_address(transfer, &snapshot->bases, state, state);
	return x86_is_known(slot) &&
	       code_read_word(snapshot->place, snapshot->words, slot.bits - bias, &pointer) &&
	       pointer == target;
}

/* From the sampled file, or for another module's code from the live process. */
static bool read_code(const struct snapshot *snapshot, uint64_t address, uint64_t *word)
{
	return code_read_word(snapshot->place, snapshot->words, address, word) ||
	       code_read_process(snapshot->place, address + snapshot->bases.image, word,
				 sizeof(*word)) == sizeof(*word);
}

/*
 * For a pointer that was set at run time. It is read after the sample, but one that has changed
 * since then will hardly have come to point just here.
 */
static bool arrival_by_live_pointer(const struct snapshot *snapshot,
				    const struct x86_instruction *transfer,
				    const struct x86_state *state, uint64_t target)
{
	/* A call has moved the stack pointer since it used it. */
	if (transfer->source.kind != X86_OPERAND_MEMORY ||
	    transfer->memory.base == ABI_STACK_POINTER)
		return false;
	struct x86_value slot = x86_address(transfer, &snapshot->bases, state, state);
	uint64_t pointer;
	return x86_is_known(slot) &&
	       code_read_process(snapshot->place, slot.bits, &pointer, sizeof(pointer)) ==
		       sizeof(pointer) &&
	       pointer == target + snapshot->bases.image;
}

static bool is_plt_stub_of(struct elf_file *elf, uint64_t address, uint64_t entry)
{
	const struct elf_symbol *stub = elf ? elf_file_symbol_at(elf, ELF_FUNCTION, address) : NULL;
	const struct elf_symbol *function =
		stub ? elf_file_symbol_at(elf, ELF_FUNCTION, entry) : NULL;
	return function && function->address == entry &&
	       text_starts_with(stub->name, function->name) &&
	       text_equal(stub->name + strlen(function->name), "@plt");
}

/* If `call` reaches `entry` through a stub such as a PLT's, replaces it with the stub's jump. */
static bool goes_through_stub(const struct snapshot *snapshot, struct x86_instruction *call,
			      const struct x86_state *state, uint64_t entry)
{
	uint64_t stub = call->target, word;
	for (uint64_t at = stub; stub && at - stub < STUB_BYTES; at += call->length) {
		if (!read_code(snapshot, at, &word) ||
		    !x86_decode((const uint8_t *)&word, sizeof(word), at, call))
			return false;
		if (call->operation != X86_NOP)
			return call->flow == X86_FLOW_JUMP && x86_accesses_memory(call) &&
			       (is_plt_stub_of(snapshot->place->elf, stub, entry) ||
				arrival_by_live_pointer(snapshot, call, state, entry));
	}
	return false;
}

/* A function can also be jumped to, so believe in a call only if the return address follows it. */
bool arrival_find_call(const struct snapshot *snapshot, const struct x86_state *state,
		       uint64_t entry, struct x86_instruction *call)
{
	struct x86_value top =
		snapshot_read_stack(snapshot, state->registers[ABI_STACK_POINTER], 8);
	uint64_t end = top.bits - snapshot->bases.image, word;
	if (!x86_is_known(top) || !read_code(snapshot, end - sizeof(word), &word))
		return false;
	const uint8_t *bytes_end = (const uint8_t *)&word + sizeof(word);
	for (size_t length = SHORTEST_CALL_BYTES; length <= LONGEST_CALL_BYTES; length++)
		if (x86_decode_flow(bytes_end - length, length, end - length, call) &&
		    call->flow == X86_FLOW_CALL && call->length == length &&
		    x86_decode(bytes_end - length, length, end - length, call) &&
		    (arrival_by(snapshot, call, state, entry) ||
		     arrival_by_live_pointer(snapshot, call, state, entry) ||
		     goes_through_stub(snapshot, call, state, entry)))
			return true;
	return false;
}
