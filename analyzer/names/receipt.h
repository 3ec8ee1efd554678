/* What the code that allocates a block says of its contents, before any sample is counted. */
#pragma once

#include "analyzer/names/named_instruction.h"

enum {
	DEEPEST_STACK = 256
};

/* An allocation stack with its inlined calls spelled out, innermost first. */
struct allocation_stack {
	struct stack_call {
		const struct named_instruction *instruction;
		const struct source_frame *frame;
	} calls[DEEPEST_STACK];
	size_t count;
};

struct receipt {
	/* The first typed pointer that the address passes through on its way to the site. */
	struct type *type;  /* never an array; may be NULL */
	bool counted;	    /* the size was asked for as a number of these */
	bool is_text;	    /* of a C++ string, however it is read */
	bool is_rounded;    /* up to an alignment or a page, perhaps, so it need be no multiple */
	bool may_shift;	    /* a wrapper may have kept a header of its own before them */
	bool shared;	    /* something else follows them in the block */
	bool is_flat_table; /* that is a hash table's control bytes */
	const struct named_instruction *call;
};

/* `site` is in the stack. `allocator` is as in the table of sites. */
struct receipt receipt_of(const struct allocation_stack *stack, const struct stack_call *site,
			  const char *allocator);
/* For one without a type: takes that of the variable that the allocating line declares. */
void receipt_assume(struct receipt *receipt, struct type *type, const char *allocator);
/* Keeps what is true of both. They have one type. */
void receipt_merge(struct receipt *receipt, const struct receipt *other);
/* Whether any code of the allocating unit steps along an array of the type. It may read it all. */
bool receipt_is_indexed(const struct receipt *receipt);
