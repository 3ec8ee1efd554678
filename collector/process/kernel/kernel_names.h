/*
 * Names the kernel's code and globals as they are sampled, since only the recording machine has
 * their symbols. A live recording loads those first. An import looks for them when it needs one.
 */
#pragma once

#include "base/notes.h"
#include "collector/process/space.h"

#define KERNEL_MODULE "[kernel.kallsyms]"

struct kernel_function {
	const char *name; /* NULL if unknown */
	uint64_t start, end;
	const uint8_t *code; /* NULL if it cannot be read */
};

struct kernel_names;

MUST_CHECK struct error *kernel_names_create(struct spaces *all, struct notes *notes,
					     struct kernel_names **names);
void kernel_names_free(struct kernel_names *names);

/* Of the running kernel. If they are hidden, a note says how to see them. */
MUST_CHECK struct error *kernel_names_load(struct kernel_names *names);
/* Applies a mapping of the kernel or of one of its modules, which only perf's files have. */
MUST_CHECK struct error *kernel_names_map(struct kernel_names *names, struct mmap_record map);

/* Gives the instruction its module. `function` may be NULL. */
MUST_CHECK struct error *kernel_names_identify(struct kernel_names *names,
					       struct instruction *instruction,
					       struct kernel_function *function);
/* Once it is stored. Ignores instructions that were not identified. */
MUST_CHECK struct error *kernel_names_add_row(struct kernel_names *names,
					      const struct instruction *instruction, uint32_t id);
/* In the global that holds the address, or else in the kernel at large. */
MUST_CHECK struct error *kernel_names_place(struct kernel_names *names, uint64_t address,
					    struct placement *placement);
