/*
 * Follows the stack pointer where it does not move by a constant: in the loop that touches each
 * page of a large frame, and for alloca and arrays of variable length.
 */
#pragma once

#include "analyzer/names/flow/operand.h"

/* Whether the instruction is the access in such a loop, which passes over every variable. */
bool stack_top_is_probe(const struct moment *moment);
/* Corrects the state after an instruction, before which the stack pointer was `old`. */
void stack_top_follow(const struct moment *moment, struct value old);
