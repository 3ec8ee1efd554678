/* One function, ready for data-flow analysis: its code in blocks, and where its variables are. */
#pragma once

#include <assert.h>

#include "analyzer/names/dwarf/debug_info.h"
#include "analyzer/names/dwarf/location.h"
#include "analyzer/names/types/type.h"
#include "base/arch/control_flow.h"

/* A variable, or a piece of one, at addresses lo <= x < hi. Registers are x86_register here. */
struct binding {
	uint64_t lo, hi;
	struct location location;
	struct die *variable;
	struct type *type;
	struct type *pointee; /* for a value in a register; NULL for a void * */
	bool lasts_for_scope; /* so it starts before the variable has a value */
	bool is_own; /* the program's source names it, rather than a library or the compiler */
};

/* What the analysis adds to a basic block. A step is an index into the function's instructions. */
struct routine_block {
	size_t first, end;		      /* steps; a jump table has none */
	VEC(const struct binding *) bindings; /* those that overlap it */
};

struct routine {
	struct arena *arena;
	struct debug_info *info;
	struct elf_file *elf;
	struct die *function;
	bool is_rust;
	struct x86_function code; /* keeps its instructions */
	struct die **callees;	  /* by step; NULL where DWARF names none */
	struct x86_control_flow flow;
	struct routine_block *blocks; /* one for each of the flow's */
	VEC(struct binding) bindings;
	VEC(struct binding) selves; /* where the library's methods have `this` or `self`, by lo */
};

/* The first four members are set. False if the code cannot be read, or is too large. */
bool routine_read(struct routine *routine);
void routine_clear(struct routine *routine);

static inline const struct x86_instruction *routine_step(const struct routine *routine, size_t step)
{
	assert(step < routine->code.instructions.count);
	return &routine->code.instructions.items[step];
}

/* Whether the instruction is a call, or a jump that may be one. */
static inline bool routine_is_left_by(const struct routine *routine,
				      const struct x86_instruction *code)
{
	return code->flow == X86_FLOW_CALL ||
	       (code->flow == X86_FLOW_JUMP && !die_covers(routine->function, code->target));
}

/* For routine_read: adds the bindings, and the callee of each call that DWARF describes. */
void routine_read_variables(struct routine *routine);
