/*
 * DWARF does not record casts, so ((struct derived *)base)->items[i] can be the very instruction of
 * base[i + 1]. The size of the blocks that it reads tells which it was.
 */
#pragma once

#include "analyzer/names/claim.h"

/* Takes the type from each instruction that reads through such a cast, and from its ballots. */
void casts_unmask(struct ballot *ballots, struct ballot *end);
