/* Every task of a recording, and which name and address space each one had at what time. */
#pragma once

#include "collector/process/thread_memory.h"

enum {
	COMM_BYTES = 64,
	NO_TASK = INT32_MIN, /* the pid and tid of samples that have none */
};

/* A stretch of a task's life under one name and in one space. */
struct phase {
	struct phase *earlier;
	struct task *task;
	struct space *space;
	uint64_t since_ns;
	uint32_t id; /* 0 until it is sampled */
	char comm[COMM_BYTES];
};

/*
 * After an attach, a task may be covered by an inherited event and by one of its own. This is the
 * one whose samples are kept; see pipeline/sample_filter.c.
 */
struct chosen_stream {
	uint32_t event, cpu;
	uint64_t id;
	struct {
		uint64_t id, time_ns, addr;
		bool kept; /* it, or a copy of it */
	} last;		   /* the latest sample of any of them */
};

/* What the page tables had when a thread's fault began. */
enum fault_finding {
	FOUND_UNKNOWN,
	FOUND_NOTHING,
	FOUND_PAGE,
	FOUND_MIGRATION, /* nothing, because another thread's fault was moving the page */
};

struct begun_fault {
	uint64_t address;
	enum fault_finding found;
};

struct task {
	struct task *earlier; /* that had the same tid */
	struct phase *phase;  /* the latest */
	pid_t pid, tid;
	pid_t parent_tid; /* 0 if unknown */
	uint32_t id;
	bool is_hidden;	  /* see `hides_unsampled` */
	uint64_t born_ns; /* 0 if unknown */
	uint64_t died_ns;
	uint64_t samples, stored_samples;
	struct thread_memory memory;
	struct begun_fault fault; /* see resolve/touches.h */
	VEC(struct chosen_stream) streams;
	struct {
		uint32_t event;
		uint64_t registers; /* a digest */
	} last_trap;		    /* of a breakpoint */
};

struct process {
	pid_t pid;
	struct space *space;
	unsigned live_tasks;
	bool is_hidden;
	bool is_in_cgroup; /* see pipeline/sample_filter.c */
	uint64_t cgroup_due_ns;
};

struct task_totals {
	uint64_t seen;	       /* but for the hidden, and those that are not chosen */
	uint64_t unsampled;    /* complete after the census */
	uint64_t unsampled_ns; /* their lifetimes, each counted up to `period_ns` */
};

struct tasks {
	struct spaces *spaces;
	uint64_t period_ns; /* of CPU time between samples; 0 if the source does not measure time */
	/* A process and its tasks are not stored, measured or counted until it has a sample. */
	bool hides_unsampled;
	const pid_list *chosen_tids; /* the only ones that are sampled; NULL for any */
	struct task_totals totals;
	struct map by_tid, processes;
	VEC(struct task *) ended; /* oldest first */
	struct task *last_found;
	uint32_t last_id, phases;
};

void tasks_init(struct tasks *tasks, struct spaces *spaces);
void tasks_clear(struct tasks *tasks);

/* The task that had this tid then, or nearest to then. NULL if none is known. */
struct task *tasks_find(struct tasks *tasks, pid_t tid, uint64_t time_ns);
/* A process with tasks that have not ended, or NULL. */
struct process *tasks_process(const struct tasks *tasks, pid_t pid);

/* Goes round the live tasks that are not hidden, from *position. NULL if there is none. */
struct task *tasks_next_live(const struct tasks *tasks, size_t *position);
/* A thread of the process that has not ended: the main one, if that has not. */
pid_t tasks_live_tid(struct tasks *tasks, pid_t pid);

/* A task whose birth was not seen. `comm` may be NULL. */
MUST_CHECK struct error *tasks_adopt(struct tasks *tasks, pid_t pid, pid_t tid, const char *comm,
				     struct task **task);
/* A new thread, or a new process with a copy of its parent's space. */
MUST_CHECK struct error *tasks_fork(struct tasks *tasks, const struct perf_record *record);
MUST_CHECK struct error *tasks_rename(struct tasks *tasks, struct task *task, const char *comm,
				      uint64_t time_ns);
/* Gives the process an empty space, and ends its other threads. */
MUST_CHECK struct error *tasks_exec(struct tasks *tasks, const struct perf_record *record);
MUST_CHECK struct error *tasks_exit(struct tasks *tasks, struct task *task, uint64_t time_ns);

/* A hidden task has a sample. */
MUST_CHECK struct error *tasks_reveal(struct tasks *tasks, struct task *task);

struct phase *task_phase_at(const struct task *task, uint64_t time_ns);
/* Stores the phase if this is its first use. */
MUST_CHECK struct error *tasks_phase_id(struct tasks *tasks, struct phase *phase, uint32_t *id);
/* Brings the stored sample counts up to date. */
MUST_CHECK struct error *tasks_store_counts(struct tasks *tasks);

struct task_census {
	uint64_t running_processes;
	uint64_t unsampled_tasks, unsampled_cpu_ns;
};

/* Once, at the end. In all, the tasks had this many samples and used this much CPU time. */
struct task_census tasks_take_census(struct tasks *tasks, uint64_t end_ns, uint64_t samples,
				     uint64_t cpu_ns);
