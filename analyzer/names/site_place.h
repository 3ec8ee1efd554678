/* Which call of an allocation stack is its site, and what that site is called. */
#pragma once

#include "analyzer/names/object.h"

/* The first that means something. The stack is not empty. */
const struct stack_call *site_place_call(const struct naming *naming,
					 const struct allocation_stack *stack);
/* The site's identity, name and place, for object_intern. */
struct object site_place_model(struct naming *naming, const struct allocation_stack *stack,
			       const struct stack_call *call);
