/*
 * DWARF does not record casts, so ((struct derived *)base)->items[i] can be the very instruction of
 * base[i + 1]. The blocks that it reads tell which it was. So they do for a flat hash table,
 * whose code casts between buckets and bytes.
 */
#pragma once

#include "analyzer/names/claim.h"

/* Takes the type from each instruction whose pointer is not what it seems, and from its ballots. */
void casts_unmask(struct ballot *ballots, struct ballot *end);
