/* Recognises the plan's executables and libraries among those loaded. It takes no lock. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct plan_module {
	uint32_t number; /* in the plan, from 1 */
	uintptr_t bias;	 /* from its own addresses to the process's */
	const Elf64_Phdr *headers;
	size_t header_count;
};

/* False if the address is in none of them, as it is in another build of one. */
bool plan_module_at(uintptr_t address, struct plan_module *module);
/* Whether the pages lie in one segment; with `from_file`, in the part that the file fills. */
bool plan_module_holds(const struct plan_module *module, uintptr_t start, size_t size,
		       bool from_file);
/* The offset in its file of an address that it holds. */
uint64_t plan_module_offset(const struct plan_module *module, uintptr_t address);
/* Where file offset 0 would lie, were all of it mapped like the code at `text_offset`; or 0. */
uintptr_t plan_module_image(const struct plan_module *module, uint64_t text_offset);
