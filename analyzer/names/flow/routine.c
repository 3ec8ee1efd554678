#include "analyzer/names/flow/routine.h"

#include "base/arch/function_file.h"
#include "base/sorted.h"

/* These bound the time and memory for one function. A larger one gets no types. */
enum {
	LARGEST_BYTES = 512 << 10,
	MOST_RANGES = 1024,
	MOST_LINKS = 8 << 20, /* from blocks to bindings */
};

/* Building control flow fails only for want of memory. */
static bool succeeded(struct routine *routine, struct error *error)
{
	bool ok = arena_check(routine->arena, !error);
	error_free(error);
	return ok;
}

static bool read_code(struct routine *routine)
{
	struct x86_function *code = &routine->code;
	code->keeps_instructions = true;
	uint64_t room = LARGEST_BYTES;
	for (struct list ranges = list_of_ranges(routine->function); list_next(&ranges);) {
		uint64_t size = ranges.hi - ranges.lo;
		if (size > room || code->pieces.count == MOST_RANGES ||
		    !succeeded(routine, x86_function_read(code, routine->elf, ranges.lo, size)))
			return false;
		room -= size;
		code->entry = code->entry ?: ranges.lo;
	}
	x86_function_index(code);
	routine->callees = calloc(code->instructions.count + 1, sizeof(struct die *));
	return arena_check(routine->arena, routine->callees);
}

/* Debug information knows more calls that never return than the callees' names give away. */
static void mark_dead_ends(struct routine *routine)
{
	for (size_t i = 0; i < routine->code.instructions.count; i++) {
		if (!routine->callees[i] || !die_with(routine->callees[i], DW_AT_noreturn))
			continue;
		struct x86_mark *mark =
			x86_function_mark(&routine->code, routine_step(routine, i)->address);
		if (mark && mark->flow == X86_FLOW_CALL)
			mark->flow = X86_FLOW_STOP;
	}
}

static bool make_blocks(struct routine *routine)
{
	const struct x86_control_flow *flow = &routine->flow;
	mark_dead_ends(routine);
	if (!succeeded(routine,
		       x86_control_flow_build(&routine->flow, &routine->code, routine->elf)) ||
	    !flow->entry)
		return false;
	routine->blocks = calloc(flow->blocks.count, sizeof(*routine->blocks));
	if (!arena_check(routine->arena, routine->blocks))
		return false;

	const instruction_list *steps = &routine->code.instructions;
	size_t step = 0;
	for (size_t i = 0; i < flow->code_blocks; i++) {
		routine->blocks[i].first = step;
		while (step < steps->count &&
		       steps->items[step].address < flow->blocks.items[i].end)
			step++;
		routine->blocks[i].end = step;
		assert(step > routine->blocks[i].first);
		/* A call that never returns has no result, and what follows it is no return
		 * address. */
		struct x86_instruction *last = &steps->items[step - 1];
		const struct x86_mark *mark = x86_function_mark(&routine->code, last->address);
		if (mark && mark->flow == X86_FLOW_STOP)
			last->flow = X86_FLOW_STOP;
	}
	/* Only ranges that overlap leave instructions outside every block. */
	return step == steps->count;
}

static bool link_bindings(struct routine *routine)
{
	const struct x86_block *blocks = routine->flow.blocks.items;
	size_t count = routine->flow.code_blocks, links = 0;
	VEC_FOREACH(binding, &routine->bindings) {
		for (size_t i = SORTED_COUNT(at, count, blocks[at].last < binding->lo);
		     i < count && blocks[i].address < binding->hi; i++)
			if (++links > MOST_LINKS ||
			    !arena_check(routine->arena,
					 vec_push(&routine->blocks[i].bindings, binding)))
				return false;
	}
	return true;
}

bool routine_read(struct routine *routine)
{
	if (!read_code(routine))
		return false;
	routine->is_rust = die_language(routine->function) == DW_LANG_Rust;
	routine_read_variables(routine);
	return make_blocks(routine) && link_bindings(routine);
}

void routine_clear(struct routine *routine)
{
	for (size_t i = 0; routine->blocks && i < routine->flow.blocks.count; i++)
		vec_free(&routine->blocks[i].bindings);
	free(routine->blocks);
	free(routine->callees);
	x86_control_flow_clear(&routine->flow);
	x86_function_clear(&routine->code);
	vec_free(&routine->bindings);
	vec_free(&routine->selves);
}
