/*
 * The ways by which execution can have reached an instruction, each followed back to its latest
 * access. This is the part of address recovery that needs only the code, and so is done once.
 */
#pragma once

#include "base/arch/function.h"

enum {
	/*
	 * A core retires several instructions in the cycle that ends a stall, so the interrupt can
	 * come this many quick ones after the access.
	 */
	PATH_MOST_AFTER = 3,
	PATH_MOST_BEFORE = 8, /* kept for what they tell about the access's registers */
	PATH_MOST_FENCED = 4, /* from a fence back to the store that it waits for */
	PATH_MOST_STEPS = PATH_MOST_BEFORE + PATH_MOST_FENCED + 1 + PATH_MOST_AFTER + 1,
};

enum path_kind {
	PATH_ACCESS,	/* steps[access] is the latest access */
	PATH_NO_ACCESS, /* there is none within reach; steps[access] is where the search ended */
	PATH_KERNEL,	/* a system call returned to the first step, or with none to the end */
	PATH_HIDDEN,	/* what ran before may not be what the code above suggests */
	PATH_RETURN,	/* a `ret` somewhere led to the first step, or with none to the end */
	PATH_ENTRY,	/* something elsewhere did: a call or an indirect jump */
	PATH_TABLE,	/* steps[0] jumps through memory, and leads here only if that says so */
};

struct path {
	enum path_kind kind;
	size_t access;
	instruction_list steps; /* oldest first */
	bool anonymous;		/* PATH_TABLE: several jumps look like this one */
	bool writes_back;
	bool jumps_back;      /* after steps[access], as from the end of a loop to its start */
	instruction_list lap; /* see chase.h; empty if the access chases nothing */
};

typedef VEC(struct path) path_list;

/* Also for the locked no-op on the stack that compilers use in place of the slower mfence. */
bool paths_is_fence(const struct x86_instruction *instruction);

/* Leaves `paths` empty if there are too many to tell apart. A window is as in code_reader.h. */
MUST_CHECK struct error *paths_find(const struct x86_function *function, bool is_window,
				    uint64_t end, path_list *paths);
void paths_clear(path_list *paths);
size_t paths_footprint_bytes(const path_list *paths);
