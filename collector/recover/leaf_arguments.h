/*
 * An unoptimised leaf function keeps its variables below rsp, where a sample's copy of the stack
 * does not reach. But one that only ever holds an argument equals that argument's register, if the
 * function leaves the register alone.
 */
#pragma once

#include "base/arch/function.h"

/* Makes the steps that read such a variable read the register. `function` must be a whole one. */
void leaf_arguments_substitute(const struct x86_function *function, struct x86_instruction *steps,
			       size_t count);
