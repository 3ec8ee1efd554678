/* Of all the places that a function puts one pointer, those that say most about what holds it. */
#pragma once

#include "analyzer/names/variables/trace.h"

/* Each may be NULL. */
struct receivers {
	const struct pointer_move *local; /* a variable of one of the scene's frames */
	const struct pointer_move *store; /* any other memory */
	const struct pointer_move *returned;
};

struct receivers receivers_of(const struct trace *trace, const struct trace_scene *scene,
			      struct root root, const struct type *wanted);
/* If the memory is a parameter that the function has put into its frame: that argument's root. */
struct root receivers_argument_in(const struct trace_scene *scene, const struct lvalue *at);
/* Whether the pointer there leads to another object of the same type, as node->next does. */
bool receivers_is_link(const struct lvalue *at);
/* Whether a variable has one address throughout the program's or the thread's life. */
bool receivers_is_static(const struct die *variable);
