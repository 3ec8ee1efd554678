/* Reads a function's code from its ELF file, and adds what the file's symbols say about it. */
#pragma once

#include "base/arch/function.h"
#include "base/elf/elf_file.h"

/* Adds one piece, for a caller that knows them all, as from debug information. */
MUST_CHECK struct error *x86_function_read(struct x86_function *function, struct elf_file *elf,
					   uint64_t address, size_t size);
/*
 * Reads and indexes the function at start..end, with the distant parts that it branches to. A
 * function that is too large has no pieces.
 */
MUST_CHECK struct error *x86_function_load(struct x86_function *function, struct elf_file *elf,
					   uint64_t start, uint64_t end);
/* Marks the calls of `abort` and its like as X86_FLOW_STOP. */
void x86_function_mark_dead_ends(struct x86_function *function, struct elf_file *elf);
