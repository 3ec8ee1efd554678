/*
 * Recognises the instructions by which compilers jump through a table:
 *
 *     jmp *table(,%rax,8)             the table holds addresses
 *
 *     lea table(%rip),%rdx            the table holds distances from its own start; the lea is
 *     movslq (%rdx,%rax,4),%rax       often far away, before the loop that holds the switch
 *     add %rdx,%rax
 *     jmp *%rax
 */
#pragma once

#include "base/arch/function.h"

struct x86_table {
	uint64_t address;
	uint32_t count;	  /* of entries, from the test that guards the jump; 0 if none was seen */
	bool is_relative; /* entries are distances of four bytes, not addresses of eight */
};

/*
 * Finds the table of the indirect jump at `address`, or leaves table->address 0. The search for a
 * distant lea visits at most *budget instructions, and takes them off.
 */
MUST_CHECK struct error *x86_dispatch_find_table(const struct x86_function *function,
						 uint64_t address, size_t *budget,
						 struct x86_table *table);
