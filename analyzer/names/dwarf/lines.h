/* Source files and lines. A unit's table is read on first use. */
#pragma once

#include "analyzer/names/dwarf/die.h"

/* What is unknown is NULL or 0. */
struct source_line {
	const char *file;
	int64_t line;
};

struct source_line lines_at(struct unit *unit, uint64_t address);
struct source_line lines_declared(const struct die *die);
/* Where an inlined function was called. */
struct source_line lines_called(const struct die *inlined);
