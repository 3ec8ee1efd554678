/*
 * The collector's side of the heap tracker: reads the events that the preloaded library leaves in
 * shared memory, and knows which block was live at an address at a time.
 *
 * Times are on the sampling clock. The pipeline calls heap_advance with a record's time before it
 * acts on that record, so heap events and perf records are seen in one order.
 */
#pragma once

#include <sys/types.h>

#include "base/notes.h"
#include "base/vec.h"
#include "collector/store/catalog.h"

/* A return address. */
struct heap_code {
	uint64_t ip;
	uint64_t offset; /* as in struct instruction */
	uint32_t module_id;
};

/* What the tracker needs from, and can tell, the address spaces. */
struct heap_hooks {
	void *context;
	/* The sampling clock's reading now. */
	uint64_t (*now_ns)(void *context);
	/* Fills in the module and offset of code->ip, if `pid` had a file mapped there. */
	struct error *(*locate_code)(void *context, pid_t pid, uint64_t time_ns,
				     struct heap_code *code);
	/* Stores the frame of a return address, called from `caller_id` (0: outermost). */
	struct error *(*store_frame)(void *context, const struct heap_code *code,
				     uint32_t caller_id, uint32_t *frame_id);
	/* The kernel reports neither munmap (`new_size` 0) nor mremap. */
	struct error *(*remapped)(void *context, pid_t pid, uint64_t time_ns, uint64_t old_start,
				  uint64_t old_size, uint64_t new_start, uint64_t new_size);
	/* A thread's fs base, for threads too short-lived to be asked. */
	struct error *(*thread_pointer)(void *context, pid_t pid, pid_t tid, uint64_t pointer);
};

struct heap_options {
	bool track_blocks; /* else only loadstone.h's ranges and regions of interest are followed */
	bool paused;	   /* regions of interest are expected */
	const char *program_folder; /* where to look for the tracker; NULL: from /proc/self/exe */
};

struct heap;

/* Step one, before the program is forked. A missing library is a note, not an error. */
MUST_CHECK struct error *heap_create(const struct heap_options *options, struct notes *notes,
				     struct heap **heap);
/* The whole environment to launch the program with. */
char *const *heap_environment(const struct heap *heap);
/* Step two, before the program runs. */
MUST_CHECK struct error *heap_connect(struct heap *heap, struct catalog *catalog,
				      const struct heap_hooks *hooks);
void heap_free(struct heap *heap);

/* Takes what the program has written so far. `busy` asks to be called again within 1 ms. */
MUST_CHECK struct error *heap_poll(struct heap *heap, bool *busy);
/* Applies the events up to `time_ns`. Cheap when there are none, or the time is not new. */
MUST_CHECK struct error *heap_advance(struct heap *heap, uint64_t time_ns);

/* From the kernel's records, for whole processes. */
MUST_CHECK struct error *heap_process_forked(struct heap *heap, pid_t parent, pid_t child,
					     uint64_t time_ns);
MUST_CHECK struct error *heap_process_execed(struct heap *heap, pid_t pid, const char *comm,
					     uint64_t time_ns);
MUST_CHECK struct error *heap_process_exited(struct heap *heap, pid_t pid, uint64_t time_ns);

/* The kernel saw a part of the tracker's file being mapped. */
MUST_CHECK struct error *heap_tracker_mapped(struct heap *heap, pid_t pid, uint64_t offset,
					     uint64_t time_ns);
/* Whether a mapped file is the shared memory in which the tracker leaves its events. */
bool heap_is_inbox(const struct heap *heap, const char *path, uint64_t inode);
/* In any process, even if it then stood down. */
bool heap_tracker_was_loaded(const struct heap *heap);

/* Addresses that, by the kernel's record, now hold other memory than before. */
struct heap_renewal {
	pid_t tid;
	uint64_t start, size; /* a size of 0: none */
	bool is_anonymous;
	bool is_guess; /* the record had more, which was taken for old neighbours */
};

/* Ends what must have been released there without the tracker's knowledge. */
MUST_CHECK struct error *heap_memory_renewed(struct heap *heap, pid_t pid,
					     const struct heap_renewal *renewal, uint64_t time_ns);

struct heap_query {
	pid_t pid, tid;
	uint32_t space_id;
	uint64_t addr;
	uint64_t time_ns; /* earlier than the last heap_advance if the sample came late */
};

/*
 * The innermost named range, block or anonymous mapping of the program's own that held the address
 * then. Zeroes `placement` if there is none, or it is not sure.
 */
MUST_CHECK struct error *heap_locate(struct heap *heap, const struct heap_query *query,
				     struct placement *placement);
/* These describe a process as of the last heap_advance, and store nothing. */

struct heap_holder {
	struct allocation_site
		*site; /* NULL if there is no holder. It lasts as long as the heap. */
	uint64_t start, end;
	uint64_t base; /* from which offsets count */
	bool is_arena; /* an allocator's mapping, which blocks lie in */
};

typedef VEC(uint64_t) address_list;

bool heap_is_tracking(const struct heap *heap, pid_t pid);
/* What heap_locate would find. */
MUST_CHECK struct error *heap_find_holder(struct heap *heap, pid_t pid, uint64_t address,
					  struct heap_holder *holder);
/* Appends both ends of each holder of at least `least_bytes` that overlaps [start, end). */
MUST_CHECK struct error *heap_list_edges(struct heap *heap, pid_t pid, uint64_t start, uint64_t end,
					 uint64_t least_bytes, address_list *edges);
/* The site's origin, or 0 if it has none. `make` stores it, unless it stands for an arena. */
MUST_CHECK struct error *heap_site_origin(struct heap *heap, struct allocation_site *site,
					  bool make, uint32_t *origin_id);

/* Whether the process was inside a region of interest, for --paused. */
bool heap_in_region_of_interest(const struct heap *heap, pid_t pid, uint64_t time_ns);

/* Writes the totals so far, for a capture that may never be finished. Called every second. */
MUST_CHECK struct error *heap_checkpoint(struct heap *heap);
/* The same, with the largest sites that no sample has hit. */
MUST_CHECK struct error *heap_store_sites(struct heap *heap);
/* Writes the final totals and notes. */
MUST_CHECK struct error *heap_finish(struct heap *heap);
