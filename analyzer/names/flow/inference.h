/* One pass through a block. transfer.c runs its instructions, and these draw the conclusions. */
#pragma once

#include "analyzer/names/flow/flow.h"
#include "analyzer/names/flow/linear.h"
#include "analyzer/names/flow/operand.h"

struct flow_machine {
	struct moment at;
	struct deduction *deductions;
	struct referent memory; /* of the current instruction */
	struct linear linear;
};

static inline size_t inference_step(const struct flow_machine *machine)
{
	return (size_t)(machine->at.code - machine->at.routine->code.instructions.items);
}

/* Notes that the value which some load or call made is used as a pointer to `type`. */
void inference_learn(struct flow_machine *machine, struct value value, struct type *type);
/* A value that this instruction makes. What an earlier run learnt fills in for a missing type. */
struct value inference_produce(const struct flow_machine *machine, struct type *pointee);
/* Gives a register the type of the variable that it holds. */
void inference_bind(struct flow_machine *machine, const struct binding *binding);
/* Writes the current instruction's deduction, before it runs. */
void inference_deduce(struct flow_machine *machine);
