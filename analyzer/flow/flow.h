/*
 * Says what an x86-64 instruction accesses, without its address. Debug information tells which
 * registers and stack slots hold typed pointers; these are followed through loads, copies and
 * arithmetic, around loops, to every instruction of the function.
 */
#pragma once

#include "analyzer/dwarf/debug_info.h"
#include "analyzer/types/type.h"

/* What is unknown is NULL. */
struct finding {
	uint64_t address;
	struct type *type;    /* never an array */
	int64_t offset;	      /* in `type`; along an array in it, one of the possible offsets */
	struct die *local;    /* the variable on the stack that is accessed */
	int64_t local_offset; /* negative if it varies */
	/* For a call or a load: the type that its result is later taken to point to. */
	struct type *result;
};

/* For the instruction that covers an address. A function is analysed once. May be NULL. */
const struct finding *flow_finding_at(struct debug_info *info, struct elf_file *elf,
				      uint64_t address);
