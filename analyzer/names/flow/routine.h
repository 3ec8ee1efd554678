/* One function, ready for data-flow analysis: its code in blocks, and where its variables are. */
#pragma once

#include "analyzer/names/dwarf/debug_info.h"
#include "analyzer/names/dwarf/location.h"
#include "analyzer/names/types/type.h"
#include "base/arch/instruction.h"

/* A variable, or a piece of one, at addresses lo <= x < hi. Registers are x86_register here. */
struct binding {
	uint64_t lo, hi;
	struct location location;
	struct die *variable;
	struct type *type;
	struct type *pointee; /* for a value in a register */
};

struct step {
	struct x86_instruction code;
	struct die *callee;
	uint32_t block;
};

struct basic_block {
	size_t first, end; /* steps */
	struct basic_block *next, *target;
	bool has_predecessor;
	VEC(const struct binding *) bindings; /* those that overlap it */
};

struct routine {
	struct arena *arena;
	struct debug_info *info;
	struct elf_file *elf;
	struct die *function;
	VEC(struct step) steps; /* by address */
	VEC(struct basic_block) blocks;
	VEC(struct binding) bindings;
	struct basic_block *entry;
};

/* The first four members are set. False if the code cannot be read, or is too large. */
bool routine_read(struct routine *routine);
void routine_clear(struct routine *routine);
/* The index of the first step at or after the address. */
size_t routine_step_from(const struct routine *routine, uint64_t address);

/* For routine_read: adds the bindings, and the callee of each call that DWARF describes. */
void routine_read_variables(struct routine *routine);
