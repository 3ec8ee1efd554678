/*
 * The table of files in a line-number program's header. libdwarf 20210528 follows a stray pointer
 * if a damaged entry names the directory after the last.
 */
#pragma once

#include "analyzer/names/dwarf/die.h"

enum {
	MD5_BYTES = 16
};

struct line_file {
	const char *path;
	const uint8_t *md5; /* of what the compiler read, or NULL */
	void *meaning;	    /* what the layers above have made of it */
};

/* From the part of the header that follows the operand counts. A damaged entry's path is NULL. */
struct line_file *line_files_read(const struct unit *unit, struct cursor tables, uint16_t version,
				  bool is_64_bit, size_t *count);
