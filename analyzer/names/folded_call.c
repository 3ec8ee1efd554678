#include "analyzer/names/folded_call.h"

#include "analyzer/names/flow/flow.h"
#include "analyzer/names/fold.h"
#include "analyzer/names/types/inside.h"

static const struct deduction *call_before(const struct named_instruction *instruction)
{
	const struct binary *binary = instruction->module ? instruction->module->binary : NULL;
	return binary ? flow_finding_at(binary->debug, binary->elf, instruction->address - 1)
		      : NULL;
}

/* NULL if the caller may be a twin itself, or if its call may have led through other functions. */
static const struct deduction *direct_call(const struct named_instruction *folded,
					   const struct named_instruction *caller)
{
	const struct deduction *call =
		caller->fold || caller->module != folded->module ? NULL : call_before(caller);
	return call && call->target == folded->fold->address ? call : NULL;
}

/* LLVM merges functions before it describes their calls, so in Rust all name the one it kept. */
static const struct die *callee_of(const struct deduction *call)
{
	return call && die_language(call->callee) != DW_LANG_Rust ? call->callee : NULL;
}

const char *folded_call_name(const struct named_instruction *folded,
			     const struct named_instruction *caller)
{
	return die_function_name(callee_of(direct_call(folded, caller))) ?: folded->fold->name;
}

struct type *folded_call_receiver(const struct named_instruction *folded,
				  const struct named_instruction *caller)
{
	const struct deduction *inner = call_before(folded), *call = direct_call(folded, caller);
	if (!inner || !inner->returned || !call)
		return NULL;
	return inside_pointee(type_of_value(callee_of(call)), 0) ?: call->result;
}
