/*
 * `p = p->next` destroys its own address. But if the value that it loads comes round a loop to be
 * its next address, that one is in the same kind of object, at the same field: `nearby`. A load
 * such as `p = p->type` has no such lap, and gets no address.
 */
#pragma once

#include "base/arch/machine.h"
#include "collector/recover/paths.h"

/* The instructions after `load` up to the one that uses its value as it does; none if none does. */
MUST_CHECK struct error *chase_find_lap(const struct x86_function *function,
					const struct x86_instruction *load, instruction_list *lap);
/* Runs a lap from the registers after the load. Gives the address at its end, if known. */
struct x86_value chase_run_lap(const instruction_list *lap, const struct x86_bases *bases,
			       struct x86_state state);
