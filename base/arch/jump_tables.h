/* Reads from a function's file where its jumps through tables can lead. */
#pragma once

#include "base/arch/dispatch.h"
#include "base/elf/elf_file.h"

/* An indirect jump whose table was found. */
struct x86_table_use {
	uint64_t jump;
	struct x86_table table;
	/* The index of the first use of this table. An interpreter's handlers all share one. */
	size_t first;
	size_t cases; /* in a first use: how many entries lead into the function */
};

typedef VEC(struct x86_table_use) table_use_list;

/*
 * Adds each table's cases to the function's jumps, as coming from the table's first use. A jump
 * whose table is not found is left out of `uses`. The work is bounded by the function's size.
 */
MUST_CHECK struct error *x86_jump_tables_read(struct x86_function *function, struct elf_file *elf,
					      table_use_list *uses);
