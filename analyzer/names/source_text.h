/*
 * The text of a source file, if it is at hand and is what the binary was compiled from: it has the
 * checksum that DWARF 5 gives or, without one, it is not newer than the binary.
 *
 * Only files that the binary's own line tables name are read, so the path must be one that lines.h
 * has given during this analysis. Each is read once, and lasts as long as the arena.
 */
#pragma once

#include "analyzer/names/named_module.h"

struct source_text {
	const char **lines; /* without their ends, but else as they are: not safe to print */
	size_t line_count;
	const char *problem; /* why there are none: a sentence that starts with the path */
};

/* Never NULL. `module` and `path` may be. */
const struct source_text *source_text_of(struct naming *naming, struct named_module *module,
					 const char *path);
/* One line, counted from 1. NULL if it cannot be had. */
const char *source_text_line(struct naming *naming, struct named_module *module, const char *path,
			     int64_t line);
