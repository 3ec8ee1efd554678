/*
 * The processes of a recording as the heap tracker knows them, each from its fork or exec to its
 * next exec or exit. The kernel's records and the tracker's events both tell of them, and either
 * can be lost. Times are in ticks.
 */
#pragma once

#include "collector/heap/memory.h"

enum {
	ENDED_PROCESSES = 64, /* kept for late samples */
	NAMED_PROCESSES = 4,  /* in a note */
	PROCESS_NAME_BYTES = 16,
};

struct heap_process {
	pid_t pid;
	char comm[PROCESS_NAME_BYTES];
	uint32_t coverage;
	bool is_forked;
	bool has_left;	   /* its tracker stood down, and its memory ended there */
	uint64_t instance; /* see struct chunk_owner; 0 until its first event */
	uint32_t interest_depth;
	bool began_in_interest;
	VEC(uint64_t) interest_changes; /* when it entered and left regions of interest, by turns */
	struct memory memory;
};

/* How many processes had one coverage, and the first of their names. */
struct census {
	uint64_t count;
	size_t name_count;
	bool has_more_names;
	char names[NAMED_PROCESSES][PROCESS_NAME_BYTES];
};

struct processes {
	struct memory_context *context;
	struct map live;
	struct heap_process *last_found;
	struct heap_process *ended[ENDED_PROCESSES];
	size_t ended_count;
	struct census ended_census[COVERAGE_LIMIT];
	bool saw_interest, saw_tracker;
};

void processes_init(struct processes *processes, struct memory_context *context);
void processes_clear(struct processes *processes);

MUST_CHECK struct error *processes_fork(struct processes *processes, pid_t parent, pid_t child,
					uint64_t time);
MUST_CHECK struct error *processes_exec(struct processes *processes, pid_t pid, const char *comm,
					uint64_t time);
MUST_CHECK struct error *processes_exit(struct processes *processes, pid_t pid, uint64_t time);
MUST_CHECK struct error *processes_apply(struct processes *processes, struct event_run *run);
/* The tracker reports no more of this process, whose blocks would now end unseen. */
MUST_CHECK struct error *process_leave(struct heap_process *process, uint32_t reason,
				       uint64_t time);

/* The process that had this pid then, or NULL. */
struct heap_process *processes_find(const struct processes *processes, pid_t pid, uint64_t time);
bool process_in_interest(const struct heap_process *process, uint64_t time);
/* Of all so far, by coverage. */
void processes_count(const struct processes *processes, struct census census[COVERAGE_LIMIT]);
