/* Works out what a memory operand refers to. */
#pragma once

#include "analyzer/names/flow/routine.h"
#include "analyzer/names/flow/state.h"

/* The place in the analysis: before one instruction. */
struct moment {
	const struct routine *routine;
	const struct routine_block *block;
	const struct x86_instruction *code;
	struct state *state;
};

struct referent {
	struct value address;
	struct type *type; /* NULL if unknown */
	int64_t offset;	   /* in `type` */
	const struct binding *local;
	int64_t local_offset;
};

static inline bool moment_is_in(const struct moment *moment, const struct binding *binding)
{
	return binding->lo <= moment->code->address && moment->code->address < binding->hi;
}

/* The address of a global or thread-local variable, or of a place in it. */
struct value operand_global(const struct routine *routine, enum elf_symbol_kind kind,
			    uint64_t address);
/* A number, which in a program at a fixed address may be that of a global. */
struct value operand_constant(const struct moment *moment, int64_t number);
/* A sum. The thread pointer plus a constant is the address of a thread-local variable. */
struct value operand_add(const struct moment *moment, struct value a, struct value b);
struct value operand_address(const struct moment *moment);
/*
 * Whether the operand is the first word of memory that the innermost function knows only by a
 * void * or a char *. An inlined allocator keeps its free list there, before the object that its
 * caller sees has begun or after it has ended. `guessed` says that only later code
 * gives the pointer a type.
 */
bool operand_is_raw_word(const struct moment *moment, bool guessed);
struct referent operand_referent(const struct moment *moment, struct value address);
/* If it lies in an open array of scalars at the end of its struct, their size; else 0. */
int64_t referent_tail_bytes(const struct referent *referent);
