/*
 * Which member of a union an instruction accesses. Its offset rules some out, and so do the type
 * of its pointer, the members that its line of source names, and the kind of number that it takes.
 */
#pragma once

#include "analyzer/names/named_instruction.h"

/* `field` itself unless it is a union, and more can be told. It may be NULL. */
struct field *union_member_of(struct naming *naming, struct named_instruction *instruction,
			      struct field *field);
