#include "analyzer/names/tail_call.h"

#include "analyzer/names/dwarf/lists.h"
#include "analyzer/names/flow/flow.h"
#include "analyzer/names/wrapper.h"
#include "base/arch/instruction.h"
#include "base/elf/demangle.h"

enum {
	DIRECT_CALL_BYTES = 5,
	LARGEST_FUNCTION_BYTES = 1 << 16,
};

static bool decode_at(const struct binary *binary, uint64_t address, struct x86_instruction *code)
{
	uint8_t bytes[X86_LONGEST_BYTES];
	size_t size = elf_file_read(binary->elf, address, bytes, sizeof(bytes));
	return x86_decode_flow(bytes, size, address, code);
}

static bool is_wrapper_at(struct naming *naming, struct binary *binary, uint64_t address)
{
	const struct elf_symbol *symbol = binary_symbol_at(binary, ELF_FUNCTION, address);
	struct source_frame frame = { symbol ? demangle(&naming->arena, symbol->name) : NULL,
				      .die = debug_info_function_at(binary->debug, address) };
	return wrapper_is_function(naming->options, &frame);
}

/* The function's only jump to a wrapper, or to somewhere unknown, as with -fno-plt; else 0. */
static uint64_t only_exit(struct naming *naming, struct binary *binary, const struct die *function)
{
	uint64_t found = 0;
	for (struct list ranges = list_of_ranges(function); list_next(&ranges);) {
		if (ranges.hi - ranges.lo > LARGEST_FUNCTION_BYTES)
			return 0;
		struct x86_instruction code;
		for (uint64_t at = ranges.lo; at < ranges.hi && decode_at(binary, at, &code);
		     at += code.length) {
			if ((code.flow != X86_FLOW_JUMP && code.flow != X86_FLOW_BRANCH) ||
			    (code.target && (die_covers(function, code.target) ||
					     !is_wrapper_at(naming, binary, code.target))))
				continue;
			if (found)
				return 0;
			found = at;
		}
	}
	return found;
}

bool tail_call_find(struct naming *naming, const struct named_instruction *caller,
		    struct named_instruction *jump)
{
	struct binary *binary = caller->module ? caller->module->binary : NULL;
	struct x86_instruction call;
	if (!binary || !binary->debug || !elf_file_is_x86_64(binary->elf) ||
	    !decode_at(binary, caller->address - DIRECT_CALL_BYTES, &call) ||
	    call.flow != X86_FLOW_CALL || call.length != DIRECT_CALL_BYTES)
		return false;
	const struct die *callee = debug_info_function_at(binary->debug, call.target);
	/* One that hands the block on untyped knows no more than its caller. */
	if (!callee || wrapper_returns_untyped(callee) ||
	    is_wrapper_at(naming, binary, call.target))
		return false;
	*jump = (struct named_instruction){ .module = caller->module };
	jump->address = only_exit(naming, binary, callee);
	if (jump->address)
		instruction_name_code(naming, jump, jump->address);
	/* Only the caller tells which of several folded functions it was. */
	return jump->frames && !jump->fold;
}

/* 0 unless the function has just one. */
static uint64_t only_jump(const struct binary *binary, struct die *function, const struct die *to)
{
	size_t count;
	const struct deduction *all =
		flow_findings_in(binary->debug, binary->elf, function, &count);
	uint64_t found = 0;
	for (size_t i = 0; i < count; i++) {
		if (all[i].linkage || !die_covers(to, all[i].target))
			continue;
		if (found)
			return 0;
		found = all[i].address;
	}
	return found;
}

bool tail_call_between(struct naming *naming, const struct named_instruction *caller,
		       const struct named_instruction *callee,
		       const struct named_instruction **jump)
{
	const struct binary *binary = callee && callee->module && callee->module == caller->module
					      ? callee->module->binary
					      : NULL;
	const struct deduction *call =
		binary ? flow_finding_at(binary->debug, binary->elf, caller->address - 1) : NULL;
	struct die *target = call ? debug_info_function_at(binary->debug, call->target) : NULL;
	if (!target || target == instruction_outermost(callee)->die)
		return false;
	uint64_t address = only_jump(binary, target, instruction_outermost(callee)->die);
	struct named_instruction named = { .module = caller->module, .address = address + 1 };
	if (address)
		instruction_name_code(naming, &named, address);
	*jump = named.frames ? arena_copy(&naming->arena, &named, 1, sizeof(named)) : NULL;
	return true;
}
