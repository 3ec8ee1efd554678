/* The program's end of the shared segment: a place for each thread to write its next events. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#include "collector/preload/protocol.h"
#include "collector/preload/system.h"

struct channel {
	struct segment *segment;
	bool tracks_blocks, tracks_mappings; /* both turn false when nobody listens any more */
	int (*clock)(clockid_t clock, struct timespec *now); /* NULL: use the TSC */
	const _Atomic uint64_t *instance;		     /* 0 in a new child of fork */
};

struct channel_thread {
	struct chunk *chunk;
	uint64_t instance; /* the process that `chunk` was taken in */
	uint64_t seed;	   /* differs between processes, whose code may differ at one address */
	uint32_t used, lease;
	bool writing; /* a signal handler must keep out */
};

extern struct channel channel;
extern THREAD_LOCAL struct channel_thread channel_thread;

/* `setting` is the value of SEGMENT_VARIABLE. Calls nothing in libc. False if nobody listens. */
bool channel_attach(const char *setting, enum heap_coverage coverage);
/* For the child of a fork. Without it, the child's first event does the same. */
void channel_forked(void);
bool channel_take_chunk(void);
/* Counts an event that found no room. */
void channel_drop(void);
/* Moves one of the segment's times of doubt on to now. */
void channel_doubt(_Atomic uint64_t *doubted_at);

INLINE uint64_t channel_ticks(void)
{
	if (LIKELY(!channel.clock))
		return __builtin_ia32_rdtsc();
	struct timespec now;
	channel.clock(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Room for `words`, to be followed by channel_commit; or NULL, to be followed by channel_drop. */
INLINE uint64_t *channel_reserve(size_t words)
{
	struct channel_thread *self = &channel_thread;
	if (UNLIKELY(self->writing))
		return NULL;
	self->writing = true;
	atomic_signal_fence(memory_order_seq_cst);
	bool has_room =
		self->chunk && self->used + words <= CHUNK_WORDS &&
		self->instance == atomic_load_explicit(channel.instance, memory_order_relaxed) &&
		self->lease == atomic_load_explicit(&self->chunk->lease, memory_order_relaxed);
	if (LIKELY(has_room) || channel_take_chunk())
		return self->chunk->words + self->used;
	self->writing = false;
	return NULL;
}

INLINE void channel_publish(const uint64_t *end)
{
	struct channel_thread *self = &channel_thread;
	self->used = (uint32_t)(end - self->chunk->words);
	atomic_store_explicit(&self->chunk->used, self->used, memory_order_release);
}

INLINE void channel_commit(const uint64_t *end)
{
	channel_publish(end);
	atomic_signal_fence(memory_order_seq_cst);
	channel_thread.writing = false;
}

/*
 * The same pair for calls that a signal handler may make. If it has interrupted the tracker, the
 * thread's state is set aside and the event gets a chunk of its own. A failure counts as a drop,
 * and casts doubt at `doubted_at` unless that is NULL.
 */
uint64_t *channel_begin_rare(struct channel_thread *interrupted, size_t words,
			     _Atomic uint64_t *doubted_at);
void channel_end_rare(const struct channel_thread *interrupted, const uint64_t *end);

/* Writes the two words that begin an event, and returns the place for the rest. */
INLINE uint64_t *channel_put(uint64_t *at, uint64_t ticks, enum event_kind kind, uintptr_t address)
{
	at[0] = ticks;
	at[1] = (uint64_t)kind << EVENT_KIND_SHIFT | (address & EVENT_ADDRESS_MASK);
	return at + 2;
}
