/*
 * Follows a block through one function, back to what holds it: from the pointer to the member that
 * it is stored in, from there to the pointer to that member's struct, and so on to a variable. The
 * trace may end with a lead, that the function returns it or was given it, for the caller to
 * follow.
 */
#pragma once

#include "analyzer/names/flow/flow.h"
#include "analyzer/names/named_instruction.h"
#include "analyzer/names/variables/member_path.h"

struct variable_name {
	const char *text; /* NULL if there is none */
	const char *key;  /* equal for one variable, and different for namesakes */
	const char *function;
	const struct die *variable; /* that it starts with; may be NULL */
	bool is_fleeting; /* that is a local pointer or a parameter, which points at one thing after
			     another */
	bool is_plain;	  /* and it is the whole name */
};

enum trace_lead {
	LEAD_NONE,
	LEAD_RESULT,   /* the function returns it in `reg` */
	LEAD_ARGUMENT, /* it lies where the argument in `reg` points */
};

struct trace {
	struct arena *arena;
	bool is_many; /* several blocks go this way */
	struct member_path path;
	struct type *type;    /* in which the path starts */
	struct type *pointee; /* of the pointer that declared.h found */
	/* What the lead's memory is, or begins; NULL if it is just a pointer. */
	const struct type *wanted;
	enum trace_lead lead;
	int8_t reg;
	struct variable_name name; /* the best so far */
	int steps;
};

/* One place in a function whose code can be followed. */
struct trace_scene {
	const struct named_instruction *instruction;
	size_t wrappers; /* how many of its innermost frames allocate for others */
	const struct deduction *deductions, *here;
	const struct trail *trail;
};

/* `address` is in the instruction. False if its function cannot be followed. */
bool trace_open_scene(const struct named_instruction *instruction, uint64_t address,
		      struct trace_scene *scene);

/* These say whether they found a name or a lead. If not, the trace is unchanged. */
/* From a pointer to what the path starts in; or, with `wanted`, from the first word of that. */
bool trace_root(struct trace *trace, const struct trace_scene *scene, struct root root,
		const struct type *wanted);
/* From the memory that holds `wanted`, or that pointer. */
bool trace_lvalue(struct trace *trace, const struct trace_scene *scene, const struct lvalue *at,
		  const struct type *wanted);
