/* The variable or member that gets the blocks of one allocation stack. */
#pragma once

#include "analyzer/names/receipt.h"
#include "analyzer/names/variables/trace.h"

struct holder {
	/* As the site's own function has it, whoever called that. */
	struct variable_name near;
	/* As the outermost caller has it that the blocks can be followed to. */
	struct variable_name far;
	struct type *element; /* if only the variable's declaration shows it; may be NULL */
};

/* `element` is what the receipt says that the blocks hold. `is_many` if there are several. */
struct holder holder_of(struct naming *naming, const struct allocation_stack *stack,
			const struct stack_call *site, const char *allocator,
			const struct type *element, bool is_many);
