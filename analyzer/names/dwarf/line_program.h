/*
 * Runs a unit's line-number program. libdwarf 20210528 starts DWARF 5 sequences in file 0 instead
 * of file 1, which names wrong files and cannot be repaired from outside.
 */
#pragma once

#include "analyzer/names/dwarf/line_files.h"

struct line_row {
	uint64_t address;
	uint32_t file, line;
	bool ends_sequence;
};

typedef VEC(struct line_row) line_rows;

/* The files in the unit's table, and the number that it gives to the first. */
struct line_file *line_program_files(const struct unit *unit, size_t *count, uint64_t *first);
void line_program_run(const struct unit *unit, line_rows *rows);
