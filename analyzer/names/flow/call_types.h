/* The structs that the argument registers point to, at a call or at a function's start. */
#pragma once

#include "analyzer/names/flow/operand.h"

struct call_types {
	struct value registers[X86_REGISTERS];
};

/* What a call passes, and what a function takes. NULL if none is known to be a struct. */
const struct call_types *call_types_passed(const struct moment *moment);
const struct call_types *call_types_taken(const struct moment *moment);

/* Whether one register is taken as a struct, but passed as an unrelated one of the same size. */
bool call_types_conflict(const struct call_types *taken, const struct call_types *passed);
/* Whether a struct of `inner` is, or lies at the start of, one of `outer`. */
bool call_types_overlap(const struct call_types *inner, const struct call_types *outer);
