/* Where a pointer came from, which is what leads to the name that the source has for its memory. */
#pragma once

#include "analyzer/names/types/type.h"

enum __attribute__((packed)) root_kind {
	ROOT_NONE,
	ROOT_LOAD,     /* step `index` loaded it */
	ROOT_CALL,     /* that step's callee left it in `reg`, or where the argument `reg` points */
	ROOT_ARGUMENT, /* the function was given it in `reg` */
	ROOT_POINTER,  /* `variable` held it, at offset `index`; nothing earlier is known */
	ROOT_VARIABLE, /* it is the address of `variable` itself */
};

enum {
	/* The `reg` of a result's upper half, whose register also carries an argument. */
	ROOT_SECOND_RESULT = -1,
	FLOW_LARGEST_RESULT_BYTES = 16, /* a larger one is written where a hidden argument points */
};

struct root {
	const struct die *variable;
	uint32_t index;
	enum root_kind kind;
	int8_t reg;
	bool shifted; /* it has since moved, in a way that its type does not describe */
};

/* Memory as the source would reach it: at an offset in an object that a root points to. */
struct lvalue {
	struct root root;
	struct type *type; /* never an array; may be NULL */
	int64_t offset;
	bool indexed; /* the object is one element of an array */
};

static inline struct lvalue lvalue_in_variable(const struct die *variable, int64_t offset)
{
	struct type *whole = type_of_value(variable), *type = type_element(whole);
	return (struct lvalue){ { variable, .kind = ROOT_VARIABLE },
				type,
				type && type->size ? offset % type->size : offset,
				type != whole };
}

static inline bool root_equal(struct root a, struct root b)
{
	return a.kind == b.kind && a.index == b.index && a.reg == b.reg && a.variable == b.variable;
}
