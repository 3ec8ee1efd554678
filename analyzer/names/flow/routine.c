#include "analyzer/names/flow/routine.h"

#include "base/number.h"
#include "base/sorted.h"
#include "base/text.h"

enum {
	LARGEST_BYTES = 512 << 10,
	MOST_LINKS = 8 << 20, /* from blocks to bindings */
};

static int compare_steps(const void *left, const void *right)
{
	const struct step *a = left, *b = right;
	return COMPARE(a->code.address, b->code.address);
}

static bool decode_range(struct routine *routine, uint64_t address, size_t size)
{
	AUTO_FREE uint8_t *bytes = malloc(size);
	if (!arena_check(routine->arena, bytes))
		return false;
	size = elf_file_read(routine->elf, address, bytes, size);
	struct step step = { 0 };
	for (size_t at = 0;
	     at < size && x86_decode(bytes + at, size - at, address + at, &step.code);
	     at += step.code.length)
		if (!arena_check(routine->arena, vec_push(&routine->steps, step)))
			return false;
	return true;
}

size_t routine_step_from(const struct routine *routine, uint64_t address)
{
	return SORTED_COUNT(i, routine->steps.count,
			    routine->steps.items[i].code.address < address);
}

static struct step *step_at(const struct routine *routine, uint64_t address)
{
	size_t index = routine_step_from(routine, address);
	struct step *step = index < routine->steps.count ? &routine->steps.items[index] : NULL;
	return step && step->code.address == address ? step : NULL;
}

static struct basic_block *block_at(const struct routine *routine, uint64_t address)
{
	const struct step *step = step_at(routine, address);
	return step ? &routine->blocks.items[step->block] : NULL;
}

static bool never_returns(const struct routine *routine, const struct step *call)
{
	static const char *const known[] = {
		"abort@",	  "exit@",	 "__assert_fail",      "__stack_chk_fail",
		"_Unwind_Resume", "__cxa_throw", "_ZN4core9panicking", "_ZSt9terminate",
	};
	if (die_with(call->callee, DW_AT_noreturn))
		return true;
	const struct elf_symbol *symbol =
		call->code.target
			? elf_file_symbol_at(routine->elf, ELF_FUNCTION, call->code.target)
			: NULL;
	for (size_t i = 0; symbol && i < COUNT_OF(known); i++)
		if (text_starts_with(symbol->name, known[i]))
			return true;
	return symbol && text_starts_with(symbol->name, "_ZSt") && strstr(symbol->name, "__throw_");
}

static bool runs_on(const struct x86_instruction *code)
{
	return code->flow != X86_FLOW_JUMP && code->flow != X86_FLOW_RETURN &&
	       code->flow != X86_FLOW_STOP;
}

static bool jumps(const struct x86_instruction *code)
{
	return code->flow == X86_FLOW_JUMP || code->flow == X86_FLOW_BRANCH;
}

/* Sets `block` to 1 in the steps that start one. Padding is made to lead nowhere. */
static void mark_leaders(struct routine *routine)
{
	VEC_FOREACH(step, &routine->steps) {
		struct x86_instruction *code = &step->code;
		if (code->flow == X86_FLOW_CALL && never_returns(routine, step))
			code->flow = X86_FLOW_STOP;
		struct step *target = jumps(code) ? step_at(routine, code->target) : NULL;
		if (target)
			target->block = true;
	}
	const struct x86_instruction *previous = NULL;
	VEC_FOREACH(step, &routine->steps) {
		bool follows = previous && runs_on(previous) &&
			       x86_next_address(previous) == step->code.address;
		if (previous && !follows && !step->block && step->code.operation == X86_NOP)
			step->code.flow = X86_FLOW_STOP;
		else
			step->block |= !follows || jumps(previous);
		previous = &step->code;
	}
}

static bool make_blocks(struct routine *routine)
{
	mark_leaders(routine);
	for (size_t i = 0; i < routine->steps.count; i++) {
		struct step *step = &routine->steps.items[i];
		if (step->block &&
		    !arena_check(routine->arena,
				 vec_push(&routine->blocks, (struct basic_block){ i })))
			return false;
		step->block = (uint32_t)routine->blocks.count - 1;
		routine->blocks.items[step->block].end = i + 1;
	}
	VEC_FOREACH(block, &routine->blocks) {
		const struct x86_instruction *last = &routine->steps.items[block->end - 1].code;
		if (runs_on(last) && (block->next = block_at(routine, x86_next_address(last))))
			block->next->has_predecessor = true;
		if (jumps(last) && (block->target = block_at(routine, last->target)))
			block->target->has_predecessor = true;
	}
	return true;
}

static bool link_bindings(struct routine *routine)
{
	size_t links = 0;
	VEC_FOREACH(binding, &routine->bindings) {
		size_t first = routine_step_from(routine, binding->lo);
		size_t end = routine_step_from(routine, binding->hi);
		const struct step *steps = routine->steps.items;
		for (; first < end; first = routine->blocks.items[steps[first].block].end) {
			struct basic_block *block = &routine->blocks.items[steps[first].block];
			if (++links > MOST_LINKS ||
			    !arena_check(routine->arena, vec_push(&block->bindings, binding)))
				return false;
		}
	}
	return true;
}

bool routine_read(struct routine *routine)
{
	uint64_t entry = 0, room = LARGEST_BYTES;
	for (struct list ranges = list_of_ranges(routine->function); list_next(&ranges);) {
		uint64_t size = ranges.hi - ranges.lo;
		if (size > room || !decode_range(routine, ranges.lo, size))
			return false;
		room -= size;
		entry = entry ?: ranges.lo;
	}
	vec_sort(&routine->steps, compare_steps);
	routine_read_variables(routine);
	return make_blocks(routine) && (routine->entry = block_at(routine, entry)) &&
	       link_bindings(routine);
}

void routine_clear(struct routine *routine)
{
	VEC_FOREACH(block, &routine->blocks)
		vec_free(&block->bindings);
	vec_free(&routine->blocks);
	vec_free(&routine->steps);
	vec_free(&routine->bindings);
}
