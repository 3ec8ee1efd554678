/* What --watch SYMBOL[+OFFSET][/BYTES][:w|:rw] means in a process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

enum {
	WATCH_MOST_BYTES = 32
};

struct watch_spec {
	char symbol[1024];
	bool has_offset, reads_too;
	uint64_t offset;
	uint64_t size; /* 0 if not given */
};

struct watch_target {
	uint64_t address, size;
	uint64_t symbol_size;
};

MUST_CHECK struct error *watch_spec_parse(const char *text, struct watch_spec *spec);
/* Searches the program, then the libraries loaded so far. ENOENT if none defines the symbol. */
MUST_CHECK struct error *watch_resolve(const struct watch_spec *spec, pid_t pid,
				       struct watch_target *target);
