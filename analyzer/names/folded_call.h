/*
 * What the caller of folded code tells of it. Both arguments are return addresses on one stack:
 * one in the folded code, and the next one outwards.
 */
#pragma once

#include "analyzer/names/named_instruction.h"

/* The function that the caller's source calls; failing that, the name of them all. */
const char *folded_call_name(const struct named_instruction *folded,
			     const struct named_instruction *caller);
/* If the folded code returns what its own call gave it: what the caller takes that to point to. */
struct type *folded_call_receiver(const struct named_instruction *folded,
				  const struct named_instruction *caller);
