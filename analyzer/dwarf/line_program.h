/*
 * Runs a unit's line-number program. libdwarf 20210528 starts DWARF 5 sequences in file 0 instead
 * of file 1, which names wrong files and cannot be repaired from outside.
 */
#pragma once

#include "analyzer/dwarf/die.h"

struct line_row {
	uint64_t address;
	uint32_t file, line;
	bool ends_sequence;
};

typedef VEC(struct line_row) line_rows;

/* The number that the unit gives to the first file in its table. */
uint64_t line_program_first_file(const struct unit *unit);
void line_program_run(const struct unit *unit, line_rows *rows);
