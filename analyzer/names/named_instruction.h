/* What is known of each instruction: where it is in the source, and what data it accesses. */
#pragma once

#include "analyzer/names/named_module.h"

/* A place in a function. What is unknown is NULL or 0. */
struct source_frame {
	const char *function, *file;
	int64_t line;
	const struct die *die;
};

/* Which member of a union an instruction accesses; the union itself if that is unknown. */
struct union_use {
	struct field *whole, *member;
	struct union_use *next;
};

struct named_instruction {
	int64_t id;
	struct named_module *module;
	uint64_t ip;
	uint64_t address; /* in the binary; without one, the offset in the module's file */
	/* The innermost function, then those that it was inlined into. Never empty. */
	const struct source_frame *frames;
	size_t frame_count;
	const struct fold *fold; /* if several functions share the code; it then has one frame */

	struct type *type;
	struct layout *layout;
	struct field *field;
	const struct deduction *deduction; /* of an access; it may show no type */
	struct union_use *unions;	   /* those that its samples have hit */
	const struct variable_name *reach; /* once reach.h has been asked */
	struct layout *stack_layout;	   /* instead, if the address is on a stack */
	struct object *local;	  /* the variable that it accesses, if the address is on a stack */
	int64_t local_offset;	  /* negative if it varies */
	bool has_rough_addresses; /* they tell only the watched word, and so no field */
};

/* The function that has the code, which the others were inlined into. */
static inline const struct source_frame *
instruction_outermost(const struct named_instruction *instruction)
{
	return &instruction->frames[instruction->frame_count - 1];
}

/* The innermost of its frames that is outside the standard and system libraries; or NULL. */
const struct source_frame *instruction_own_frame(const struct named_instruction *instruction);

MUST_CHECK struct error *instructions_name(struct naming *naming);
/* Fills in `frames` and `fold`, for an address in the binary of the instruction's module. */
void instruction_name_code(struct naming *naming, struct named_instruction *instruction,
			   uint64_t address);
/* The one of its frames that holds a variable or a block; or NULL. */
const struct source_frame *instruction_frame_of(const struct named_instruction *instruction,
						const struct die *entry);
/*
 * Whether it comes before a local's declaration. The variable's scope is its whole block, but until
 * then the slot may be another's, whose own scope can miss some code, such as the destructor.
 */
bool instruction_precedes(const struct named_instruction *instruction, const struct die *variable);
/* For one whose type has turned out to be wrong. */
void instruction_forget_type(struct named_instruction *instruction);
/* After fold_add: drops what no longer holds. */
void instruction_forget_if_folded(struct naming *naming, struct named_instruction *instruction);
MUST_CHECK struct error *instructions_store(struct naming *naming);
