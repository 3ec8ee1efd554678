/* Marks out a thread's stack and thread-local blocks, which to the kernel are anonymous memory. */
#pragma once

#include "collector/process/space.h"

struct address_range {
	uint64_t start, end;
};

/* What is known of one thread in one address space. Starts zeroed. */
struct thread_memory {
	uint64_t thread_pointer; /* 0 if unknown */
	struct address_range stack;
	VEC(struct address_range) blocks; /* its TLS */
	uint64_t next_look_ns, look_interval_ns;
};

/* What one look at a thread has to go on. */
struct thread_look {
	struct space *space;
	uint32_t task_id;
	bool is_main;
	pid_t askable_tid; /* 0 if the thread cannot be asked */
	uint64_t born_ns, time_ns;
	uint64_t stack_pointer; /* 0 if unknown */
};

/* Looks again ever more rarely: libraries are loaded, and their blocks made, at any time. */
static inline bool thread_memory_is_due(const struct thread_memory *memory, uint64_t time_ns)
{
	return time_ns >= memory->next_look_ns;
}

/* The cheap part of a look. */
MUST_CHECK struct error *thread_memory_find_stack(struct thread_memory *memory,
						  const struct thread_look *look);
MUST_CHECK struct error *thread_memory_look(struct thread_memory *memory,
					    const struct thread_look *look);
/* The thread has left the space: its memory is free for the next one. */
MUST_CHECK struct error *thread_memory_end(struct thread_memory *memory, struct space *space,
					   uint64_t time_ns);
void thread_memory_clear(struct thread_memory *memory);
