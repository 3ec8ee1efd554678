/* Where one function's pointers go: into which variables and members, and to which callees. */
#pragma once

#include "analyzer/names/flow/root.h"

struct pointer_move {
	enum __attribute__((packed)) {
		MOVE_STORED,   /* into memory */
		MOVE_BOUND,    /* a variable of the program's own holds it, in a register */
		MOVE_OVERLAID, /* such a variable lies where it points, as a returned struct does */
		MOVE_RETURNED, /* in `reg` */
	} kind;
	int8_t reg;
	bool is_start; /* it is the very pointer that its root made, not one further on */
	uint64_t address;
	struct root from;
	struct lvalue to;
};

/* What an argument of a call points to, or the `this` of a library's method. */
struct passed_pointer {
	uint64_t address;
	int8_t reg;		  /* of an argument */
	const struct die *method; /* the function or inlined call whose `this` it is; else NULL */
	bool is_in_frame;
	struct lvalue pointee;
};

struct trail {
	const struct pointer_move *moves; /* by root, then by address */
	size_t move_count;
	const struct passed_pointer *passed; /* by address */
	size_t passed_count;
};

/* All the moves of the pointers that have this root. */
const struct pointer_move *trail_moves(const struct trail *trail, struct root root, size_t *count);
/* These are NULL if nothing is known of it. */
const struct passed_pointer *trail_argument(const struct trail *trail, uint64_t call, int reg);
const struct passed_pointer *trail_self(const struct trail *trail, const struct die *method);

/* The order of `moves`, for qsort. */
int trail_compare_moves(const void *left, const void *right);
