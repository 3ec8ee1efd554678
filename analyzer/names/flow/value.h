/* What is known of a register at one instruction: base + offset + any multiple of stride. */
#pragma once

#include "analyzer/names/flow/root.h"

enum value_base {
	VALUE_NUMBER,	     /* zero: with a stride of 1, it can be anything */
	VALUE_POINTER,	     /* the start of some object of `type` */
	VALUE_FRAME,	     /* the stack pointer before this function was called */
	VALUE_ALIGNED_FRAME, /* the stack pointer after the function has aligned it */
	VALUE_THREAD,	     /* the thread pointer, which is read from %fs:0 */
};

struct value {
	enum value_base base;
	uint32_t source; /* 1 + the index of the load or call that made this very value; or 0 */
	struct type *type;
	int64_t offset;
	uint64_t stride;
	bool descends; /* all that varies was subtracted, as in end[-i] but not in a[n - i] */
	/* A variable points this far past the base, and at another type. 0 if none does. */
	uint32_t payload_offset;
	struct type *payload; /* that type; NULL if paths differ on it */
	struct root root;
};

#define VALUE_UNKNOWN ((struct value){ .stride = 1 })

static inline bool value_is_unknown(struct value value)
{
	return value.base == VALUE_NUMBER && value.stride == 1;
}

static inline bool value_is_frame(struct value value)
{
	return value.base == VALUE_FRAME || value.base == VALUE_ALIGNED_FRAME;
}

/* One place in the frame. */
static inline bool value_is_slot(struct value value)
{
	return value_is_frame(value) && !value.stride;
}

struct value value_constant(int64_t number);
/* Unknown without a type. A pointer to an array is one to any of its elements. */
struct value value_pointer(struct type *type, int64_t offset);

struct value value_add(struct value a, struct value b);
struct value value_subtract(struct value a, struct value b);
struct value value_scale(struct value value, int64_t factor);
struct value value_mask(struct value value, int64_t mask);
/* Widens *value to cover `other` too. Says whether that changed it. */
bool value_join(struct value *value, struct value other);
/* The value, given that debug information says that it is `claim`, a pointer. */
struct value value_refine(struct value value, struct value claim);

/* Whether what gets it may hold its root's memory. One into an array's middle cannot. */
static inline bool value_may_hold(struct value pointer)
{
	return pointer.root.kind && pointer.root.kind != ROOT_VARIABLE &&
	       (pointer.source || pointer.root.kind == ROOT_ARGUMENT ||
		pointer.base != VALUE_POINTER || !pointer.stride);
}

/* The same address by way of the payload, if that is where it lies. */
struct value value_past_header(struct value pointer);
/* Where in its type a pointer points, if all that it can be are in one field; else negative. */
int64_t value_place(struct value pointer);
