/*
 * A thread at one moment of the recording, and what was mapped for it then. The records are the
 * main evidence. Where they fall short, the inspector is asked, unless the process has changed too
 * much since that moment.
 */
#pragma once

#include "collector/process/tasks.h"

struct sighting {
	struct task *task;
	struct phase *phase;
	struct space *space;
	uint64_t time_ns;
};

static inline struct sighting sighting_of(struct task *task, uint64_t time_ns)
{
	struct phase *phase = task_phase_at(task, time_ns);
	return (struct sighting){
		.task = task, .phase = phase, .space = phase->space, .time_ns = time_ns
	};
}

/* The thread through which the inspector still sees this address space, or 0. */
pid_t sighting_askable_tid(const struct sighting *seen);
/* Whether other memory has taken the range's place since, or the whole space is gone. */
bool sighting_was_replaced(const struct sighting *seen, uint64_t start, uint64_t end);

enum address_use {
	USE_CODE,
	USE_DATA,
	USE_STORE,
};

/* The mapping at an address, or NULL. May correct the space's mappings first. */
MUST_CHECK struct error *sighting_mapping(const struct sighting *seen, uint64_t address,
					  enum address_use use, struct mapping **mapping);
/* The stack or thread-local block of any thread at an address, or NULL. */
struct mapping *sighting_thread_mapping(const struct sighting *seen, uint64_t address);

/* Looks for the thread's stack and TLS, when that is due. `stack_pointer` may be 0. */
MUST_CHECK struct error *sighting_look_at_thread(const struct sighting *seen,
						 uint64_t stack_pointer);
/* Looks for a new worker's stack, which others may use while it never has a sample itself. */
MUST_CHECK struct error *sighting_find_idle_stack(struct task *task, uint64_t time_ns);
