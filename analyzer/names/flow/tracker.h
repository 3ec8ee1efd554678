/* Writes a function's trail as its blocks are run. The last run of each block counts. */
#pragma once

#include "analyzer/names/flow/operand.h"
#include "analyzer/names/flow/trail.h"
#include "analyzer/names/flow/vector_words.h"

struct block_trail {
	VEC(struct pointer_move) moves;
	VEC(struct passed_pointer) passed;
};

/* For one run through one block. */
struct tracker {
	struct block_trail *trail;
	size_t next_self; /* in the routine's `selves` */
	struct vector_words vectors;
};

void tracker_start(struct tracker *tracker, const struct moment *moment, struct block_trail *trail);
/* For each variable in scope, once its register has been given its type. */
void tracker_bind(struct tracker *tracker, const struct moment *moment,
		  const struct binding *binding);
/* Before the instruction runs. `address` is that of its memory operand. */
void tracker_step(struct tracker *tracker, const struct moment *moment, struct value address);

/* What an address points to. */
struct lvalue tracker_lvalue(const struct moment *moment, struct value address);
/* Joins the trails of all the routine's blocks, in its arena, and frees them. */
struct trail tracker_finish(const struct routine *routine, struct block_trail *trails);
