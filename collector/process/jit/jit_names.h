/*
 * Names the code that a process generated, from its perf map. A name may be known only when the
 * process has ended, so an instruction first gets a *version*: a number that stands for one address
 * in one process, for as long as the same code is there. It goes in the instruction's `offset`.
 *
 * Call order: identify an instruction, store it, add_row; poll now and then; finish.
 */
#pragma once

#include "base/notes.h"
#include "collector/process/tasks.h"

/* Where an import looks for the maps, and what it knows of the recording. */
struct imported_maps {
	const char *folder; /* a copy that the user vouches for; may be NULL */
	bool is_from_here;  /* so this machine's /tmp may have them */
	uid_t owner;	    /* of the perf.data file */
	int64_t started_at; /* seconds since 1970; 0 if unknown */
};

struct jit_names;

MUST_CHECK struct error *jit_names_create(struct tasks *tasks, struct jit_names **jit);
void jit_names_free(struct jit_names *jit);

MUST_CHECK struct error *jit_names_identify(struct jit_names *jit, struct space *space,
					    uint64_t time_ns, struct instruction *instruction);
/* These two ignore instructions that have no version. */
MUST_CHECK struct error *jit_names_add_row(struct jit_names *jit,
					   const struct instruction *instruction, uint32_t id);
void jit_names_count_sample(struct jit_names *jit, const struct instruction *instruction);

/* In a live recording: settles the processes that have ended, and watches the others' code. */
MUST_CHECK struct error *jit_names_poll(struct jit_names *jit);
/* Writes the names that have turned up since their rows were added. */
MUST_CHECK struct error *jit_names_store_known(struct jit_names *jit);
/* Writes the remaining names, and a note if many of the `samples` have none. */
MUST_CHECK struct error *jit_names_finish(struct jit_names *jit,
					  const struct imported_maps *imported, uint64_t samples,
					  struct notes *notes);
