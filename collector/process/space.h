/* One address space: what the kernel's records say was mapped where, and when. */
#pragma once

#include "collector/heap/heap.h"
#include "collector/process/mapping.h"
#include "collector/process/upcoming.h"

struct ended_space {
	struct space *space;
	size_t mappings;
};

/* What all address spaces of a recording share. */
struct spaces {
	struct catalog *catalog;
	const struct inspector *inspector; /* never NULL, but may be empty */
	struct modules modules;
	/* These two are set and owned by the pipeline. */
	struct jit_names *jit;
	struct kernel_names *kernel_names;
	struct space *kernel_space;
	struct map origins; /* see place.c */
	struct placement kernel, tracker;
	uint32_t count, stored, serials;
	size_t history_bytes;	       /* used by the pages' histories */
	bool is_balanced;	       /* automatic NUMA balancing is on */
	VEC(struct ended_space) ended; /* oldest first */
	size_t ended_mappings;

	struct upcoming upcoming;
	/* Records of mappings may have been lost between these times; both 0 if none were. */
	uint64_t loss_from_ns, loss_until_ns;
};

struct space {
	struct spaces *all;
	unsigned users;
	pid_t pid;	  /* negative for the kernel's, and if unknown */
	uint32_t number;  /* in the order of creation */
	uint32_t lineage; /* the number of the space that it was forked from, or its own */
	uint32_t id;	  /* 0 until something refers to it */
	uint32_t main_task_id;
	uint32_t adopted_serial; /* its mappings up to this one were there before the attach */
	uint64_t born_ns, ended_ns;
	bool ended;
	bool unreported;		       /* its first mappings were never reported */
	bool is_denied;			       /* nor may they be read */
	uint64_t title_due_ns, title_pause_ns; /* see title.h */

	struct mapping_set maps;
	struct mapping_set stacks, tls; /* of its threads; they lie over `maps` */
	struct page_history history;	/* of its private memory */
	struct module *program;		/* NULL if unknown */
	uint64_t program_end;		/* roughly, for finding the brk heap above it */
	uint64_t brk_start;
	uint64_t thread_pointer_depth; /* below the top of a worker's stack, once one was seen */

	/* When the inspector last listed its mappings, and how long that took; see refresh.h. */
	uint64_t refreshed_ns, refresh_cost_ns;
	bool refresh_failed;
};

/* `all` may not move afterwards, and is to be cleared also after a failure. */
MUST_CHECK struct error *spaces_init(struct spaces *all, struct catalog *catalog,
				     const struct inspector *inspector,
				     struct module_finder finder);
/* After the tasks have let go of their spaces. */
void spaces_clear(struct spaces *all);
/* Mappings may have gone unreported from this time until now. */
void spaces_suspect_loss(struct spaces *all, uint64_t since_ns);

/* Empty, or a copy of `parent`. The caller is its first user. */
MUST_CHECK struct error *space_create(struct spaces *all, struct space *parent, pid_t pid,
				      uint64_t time_ns, struct space **space);
struct space *space_hold(struct space *space);
void space_release(struct space *space);
DEFINE_AUTO(struct space, space_release);
/*
 * Its process has exited or exec'd. Each fork copies all mappings, so only those of the latest
 * such spaces are kept for late samples.
 */
MUST_CHECK struct error *space_end(struct space *space, uint64_t time_ns);
MUST_CHECK struct error *space_set_program(struct space *space, struct module *program);
/* Stores the space if this is its first use. */
MUST_CHECK struct error *space_id(struct space *space, uint32_t *id);

/* space_map.c: applying what the records say. */

/* What a record describes, taken by itself. */
MUST_CHECK struct error *space_describe(struct space *space, const struct mmap_record *map,
					pid_t tid, uint64_t time_ns, struct mapping *mapping);
/*
 * Applies an MMAP record, which tells of a whole area after it has merged with its neighbours.
 * `renewal`, unless NULL, gets the part that is new memory, if there is a sure one.
 */
MUST_CHECK struct error *space_map(struct space *space, const struct mmap_record *map, pid_t tid,
				   uint64_t time_ns, struct heap_renewal *renewal);
/* mremap, or munmap if `new_size` is 0. */
MUST_CHECK struct error *space_remap(struct space *space, uint64_t time_ns, uint64_t old_start,
				     uint64_t old_size, uint64_t new_start, uint64_t new_size);
