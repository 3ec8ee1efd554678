/* The generated code of one address space: which version lies at each address, and its name. */
#pragma once

#include "collector/process/jit/perf_map_file.h"
#include "collector/process/space.h"

enum {
	JIT_WITNESS_BYTES = 32
};

struct jit_version {
	uint64_t ip, samples;
	const char *name; /* NULL if unknown, so far */
	/* The map had no line for it, and one that comes later will be about this very code. */
	bool awaits_line;
	bool has_witness;
	uint8_t witness[JIT_WITNESS_BYTES]; /* the code at `ip`, while it awaits a line */
};

/* Of all processes. A version's number is its index. */
typedef VEC(struct jit_version) jit_versions;

struct jit_process {
	struct space *space; /* held */
	struct perf_map_file file;
	struct perf_map map;
	struct map latest; /* the version at each address */
	VEC(uint32_t) versions;
	size_t next_watched;
};

/* `process` is zeroed but for its space, which it comes to hold. */
void jit_process_init(struct jit_process *process, struct map *names);
void jit_process_clear(struct jit_process *process);

/* Reads the map of a live process, unless that was done after `time_ns`. */
MUST_CHECK struct error *jit_process_catch_up(struct jit_process *process, uint64_t time_ns);
MUST_CHECK struct error *jit_process_version(struct jit_process *process, jit_versions *all,
					     uint64_t ip, uint64_t time_ns, uint32_t *number,
					     bool *is_new);
/* The name that `parent` has for a version of its child, if it still has the same code. */
const char *jit_process_inherited_name(const struct jit_process *parent,
				       const struct jit_version *version, uint64_t time_ns);
/* Looks whether some of the code that awaits a line has been replaced. */
MUST_CHECK struct error *jit_process_watch(struct jit_process *process, jit_versions *all);
/* Reads the map for the last time, and names what awaited a line. */
MUST_CHECK struct error *jit_process_settle(struct jit_process *process, jit_versions *all);
