/* Address ranges with lifetimes, so that a sample that comes late still finds what was there. */
#pragma once

#include "base/clock.h"
#include "base/vec.h"
#include "collector/process/mapping_list.h"
#include "collector/process/module.h"
#include "collector/store/catalog.h"

/* How long what has ended is remembered. An older sample is unknown. */
#define HORIZON_NS (10 * NS_PER_SECOND)
#define STILL_ALIVE UINT64_MAX

enum mapping_kind {
	MAPPING_ANON,
	MAPPING_SHARED, /* anonymous, but the same memory in several processes */
	MAPPING_FILE,
	MAPPING_BSS,
	MAPPING_BRK,
	MAPPING_STACK,
	MAPPING_TLS,
};

/* The loaded ELF file that a mapping is part of, by its executable mapping. */
struct image {
	struct module *module; /* NULL: none */
	uint64_t base, text_offset;
};

struct mapping {
	uint64_t start, end;
	uint64_t born_ns, died_ns;
	/* Of the whole that this may be a piece of. Offsets count from `base`. */
	uint64_t base, size;
	enum mapping_kind kind;
	uint32_t prot;
	uint32_t serial;  /* the same for as long as it is the same memory */
	uint32_t task_id; /* STACK */
	bool shared;
	bool image_sought;    /* FILE: `image` is settled */
	bool original_sought; /* it is settled whether this is a copy of a binary's code */
	bool precedes_bss;    /* a .bss has been found above it, so a later one there is none */
	const char *name;     /* without a module: such as [vvar], or NULL */
	struct module *module;
	struct image image;
	struct placement placement; /* zero until a sample hits it */
};

/* Starts zeroed. */
struct mapping_set {
	struct mapping_list current; /* by address, without overlaps */
	VEC(struct mapping *) ended; /* oldest first */
	uint64_t last_end_ns;	     /* later samples need not look among those */
	size_t last_found[2];	     /* code and data take turns */

	/* How often executable mappings have come or gone, and the latest time of that. */
	uint64_t code_changes, code_changed_ns;
	struct mapping_list code; /* see mapping_set_list_code */
	uint64_t listed_changes;
};

/* The index in `current` of the first mapping that ends above `address`. */
size_t mapping_set_index(const struct mapping_set *set, uint64_t address);
struct mapping *mapping_set_find(struct mapping_set *set, uint64_t address, uint64_t time_ns);

/* Brings `code` up to date: those of `current` that are executable parts of files. */
MUST_CHECK struct error *mapping_set_list_code(struct mapping_set *set);

/* Whether a few pages without rights lie just below it, as they do below a thread's stack. */
bool mapping_set_has_guard(struct mapping_set *set, const struct mapping *mapping,
			   uint64_t time_ns);

/* Ends what lies in the range, except what is younger than `time_ns`. Sampled regions end too. */
MUST_CHECK struct error *mapping_set_remove(struct mapping_set *set, struct catalog *catalog,
					    uint64_t start, uint64_t end, uint64_t time_ns);
/* A current mapping was gone by that time. It stays in `current` until another takes its place. */
void mapping_set_expire(struct mapping_set *set, struct mapping *mapping, uint64_t time_ns);
/* Adds a copy in place of what was there when it was born. */
MUST_CHECK struct error *mapping_set_add(struct mapping_set *set, struct catalog *catalog,
					 const struct mapping *mapping);
/* For a piece of known memory with new rights: joins it to the piece below, if that has them. */
MUST_CHECK struct error *mapping_set_change(struct mapping_set *set, struct catalog *catalog,
					    const struct mapping *piece);
/* For fork: what `from` held at that time, into an empty set. */
MUST_CHECK struct error *mapping_set_copy(struct mapping_set *set, const struct mapping_set *from,
					  uint64_t time_ns);
void mapping_set_clear(struct mapping_set *set);
