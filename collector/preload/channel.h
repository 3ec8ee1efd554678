/* The program's end of the shared segment: a place for each thread to write its next events. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#include "collector/preload/protocol.h"
#include "collector/preload/system.h"

enum {
	LANES = 4
};

struct channel {
	struct segment *segment;	     /* NULL if the process never attached */
	bool tracks_blocks, tracks_mappings; /* both turn false when nobody listens any more */
	_Atomic bool has_left;		     /* see retreat.h */
	int (*clock)(clockid_t clock, struct timespec *now); /* NULL: use the TSC */
	void *tables;					     /* the unwinder's */
	alignas(CACHE_LINE_BYTES) _Atomic uint64_t
		held[CHUNK_MASKS]; /* the chunks that a thread may still write to */
};

/* The kernel clears this page in a child, however it was forked. */
struct channel_process {
	alignas(PAGE_BYTES) _Atomic uint64_t instance;
	_Atomic int32_t pid; /* 0 if the collector knows this process by another number */
	alignas(CACHE_LINE_BYTES) _Atomic int entered; /* threads between enter and exit */
	_Atomic bool is_leaving;
};

/* A thread's hold on one chunk. */
struct chunk_lane {
	uint64_t *next, *end; /* the room that is left in it */
	uint64_t instance;    /* the process that it was taken in */
	uint32_t lease;
	bool writing;
};

/*
 * A signal handler can interrupt a write, and then return, jump away for good, or switch to another
 * context that comes back much later. Nobody can tell which, so the interrupted write keeps its
 * lane and the thread goes on in another. Only when all are taken is one presumed abandoned.
 */
struct channel_thread {
	struct chunk_lane *lane; /* the one in use; NULL at first */
	uint64_t seed; /* differs between processes, whose code may differ at one address */
	struct chunk_lane lanes[LANES];
};

extern struct channel channel;
extern struct channel_process channel_process;
extern THREAD_LOCAL struct channel_thread channel_thread;

/* Starts reporting, once `channel.clock` is set. */
void channel_open(struct segment *segment, enum heap_coverage coverage);
/* Tells the collector of a new coverage. */
void channel_announce(enum heap_coverage coverage);
/* For the child of a fork. Without it, the child's first event does the same. */
void channel_forked(void);

/*
 * These enclose every system call of the tracker's own, and every use of the segment outside a
 * lane. False if the tracker has left, and may do neither.
 */
bool channel_enter(void);
void channel_exit(void);

/* These count an event that found no room. It may have ended `block`, or any mapping or range. */
void channel_drop_block(const void *block);
void channel_drop_span(void);

/* The slow halves of what follows. */
struct chunk_lane *channel_change_lane(void);
uint64_t *channel_take_chunk(struct chunk_lane *lane);
void channel_collide(void);

INLINE uint64_t channel_ticks(void)
{
	if (LIKELY(!channel.clock))
		return __builtin_ia32_rdtsc();
	struct timespec now;
	channel.clock(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

INLINE struct chunk *lane_chunk(const struct chunk_lane *lane)
{
	return (struct chunk *)lane->end - 1;
}

/* Room for `words`, to be followed by channel_commit; or NULL, to be followed by a drop. */
INLINE uint64_t *channel_reserve(struct chunk_lane **taken, size_t words)
{
	struct chunk_lane *lane = channel_thread.lane;
	if (UNLIKELY(!lane || lane->writing))
		lane = channel_change_lane();
	*taken = lane;
	lane->writing = true;
	atomic_signal_fence(memory_order_seq_cst);
	uint64_t *at = lane->next;
	bool has_room =
		(uintptr_t)at + words * sizeof(*at) <= (uintptr_t)lane->end &&
		lane->instance ==
			atomic_load_explicit(&channel_process.instance, memory_order_relaxed) &&
		lane->lease == atomic_load_explicit(&lane_chunk(lane)->lease, memory_order_relaxed);
	return LIKELY(has_room) ? at : channel_take_chunk(lane);
}

INLINE void channel_publish(struct chunk_lane *lane, uint64_t *end)
{
	/* The lane was presumed abandoned, so these words may have overwritten others. */
	if (UNLIKELY(!*(volatile bool *)&lane->writing)) {
		channel_collide();
		return;
	}
	struct chunk *chunk = lane_chunk(lane);
	lane->next = end;
	atomic_store_explicit(&chunk->used, (uint32_t)(end - chunk->words), memory_order_release);
}

INLINE void channel_commit(struct chunk_lane *lane, uint64_t *end)
{
	channel_publish(lane, end);
	atomic_signal_fence(memory_order_seq_cst);
	lane->writing = false;
}

/* Writes the two words that begin an event, and returns the place for the rest. */
INLINE uint64_t *channel_put(uint64_t *at, uint64_t ticks, enum event_kind kind, uintptr_t address)
{
	at[0] = ticks;
	at[1] = (uint64_t)kind << EVENT_KIND_SHIFT | (address & EVENT_ADDRESS_MASK);
	return at + 2;
}
