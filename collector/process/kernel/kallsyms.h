/* The kernel's functions and globals, from the text of /proc/kallsyms. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/vec.h"

struct kernel_symbol {
	uint64_t start, end; /* kallsyms has no sizes, so it reaches to the next symbol */
	const char *name;
	const char *module; /* as "[ext4]"; NULL in the kernel itself */
	bool is_code;
};

struct kallsyms {
	VEC(struct kernel_symbol) symbols; /* by address; empty if the addresses were hidden */
	char *text;			   /* holds the names */
};

/* Takes `text`, which is terminated at `size`. Skips lines that make no sense. */
MUST_CHECK struct error *kallsyms_parse(char *text, size_t size, struct kallsyms *table);
void kallsyms_clear(struct kallsyms *table);
/* NULL in a gap, and after a symbol that only marks where a section starts or ends. */
const struct kernel_symbol *kallsyms_at(const struct kallsyms *table, uint64_t address);
/* Of any symbol of the kernel itself, or 0. */
uint64_t kallsyms_address_of(const struct kallsyms *table, const char *name);
