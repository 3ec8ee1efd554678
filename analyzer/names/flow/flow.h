/*
 * Says what an x86-64 instruction accesses, without its address. Debug information tells which
 * registers and stack slots hold typed pointers; these are followed through loads, copies and
 * arithmetic, around loops, to every instruction of the function.
 */
#pragma once

#include "analyzer/names/dwarf/debug_info.h"
#include "analyzer/names/flow/trail.h"
#include "base/arch/instruction.h"

/* The stack traffic of calls, which is no variable's. */
enum linkage {
	LINKAGE_NONE,
	LINKAGE_RETURN_ADDRESS,
	LINKAGE_SAVED_REGISTER,
};

/* A number such as sizeof(header) + n * sizeof(element). Both are 0 for anything else. */
struct size_argument {
	uint32_t constant, factor;
};

/* What is unknown is NULL. */
struct deduction {
	uint64_t address;
	struct type *type;     /* never an array */
	int64_t offset;	       /* in `type`; along an array in it, one of the possible offsets */
	uint64_t stride;       /* by which the code varies the address; 0 if it does not */
	int64_t skipped_bytes; /* from its pointer to the element that it starts at, as in a[i + 1]
				*/
	struct die *local;     /* the variable on the stack that is accessed */
	int64_t local_offset;  /* negative if it varies */
	struct type *overrun;  /* without `type`: the struct past whose end `offset` lies */
	struct lvalue lvalue;  /* how the source reaches the memory */
	/* These are known without a type. */
	uint16_t width;
	uint32_t loop_step; /* bytes by which each turn of a one-block loop moves the address */
	enum x86_number number, likely_number;
	enum linkage linkage;
	bool follows_call;
	/* For a call or a load: the type that its result is later taken to point to. */
	struct type *result;
	bool disputed;			 /* it is taken for unrelated types, so for none */
	bool guessed;			 /* that later use is all that gives the result a type */
	bool returned;			 /* the function returns that result */
	const struct die *callee;	 /* as the source calls it, if DWARF says */
	uint64_t target;		 /* of a direct call */
	struct size_argument amounts[2]; /* the first two arguments of a call */
	/* A pointer to this type is moved on here, and then taken for a pointer to another. */
	struct type *recast;
	/* In Rust only: what a call passes, and what the function takes if this is its start. */
	const struct call_types *arguments, *parameters;
};

/* Whether the code moves its address by whole objects of the type. */
static inline bool flow_steps_along(const struct deduction *code, const struct type *type)
{
	return code->stride && code->stride % (uint64_t)type->size == 0;
}

/* For the instruction that covers an address. A function is analysed once. May be NULL. */
const struct deduction *flow_finding_at(struct debug_info *info, struct elf_file *elf,
					uint64_t address);
/* NULL if the function cannot be followed. */
const struct trail *flow_trail_of(struct debug_info *info, struct elf_file *elf,
				  struct die *function);
/* For every instruction of a function. */
const struct deduction *flow_findings_in(struct debug_info *info, struct elf_file *elf,
					 struct die *function, size_t *count);
