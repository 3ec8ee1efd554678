/*
 * The table of files in a line-number program's header. libdwarf 20210528 follows a stray pointer
 * if a damaged entry names the directory after the last.
 */
#pragma once

#include "analyzer/names/dwarf/die.h"

/* From the part of the header that follows the operand counts. A damaged entry's path is NULL. */
const char **line_files_read(const struct unit *unit, struct cursor tables, uint16_t version,
			     bool is_64_bit, size_t *count);
