/*
 * Reads the tracker's events (collector/preload/protocol.h). The program can write anything there
 * at any moment, so each value is read once and checked.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "collector/preload/protocol.h"

/* Every block ends by here. */
#define EVENT_ADDRESS_LIMIT (UINT64_C(1) << 52)

/* Events of one thread that no other thread's come between. */
struct event_run {
	const volatile uint64_t *words;
	size_t left;
	uint64_t until;
	const struct chunk_owner *owner;
	uint64_t events; /* read so far */
	bool opens_chunk, damaged;
};

/* Members that its kind lacks are not set. */
struct heap_event {
	enum event_kind kind;
	const struct chunk_owner *owner;
	uint64_t address, size, stack;
	uint64_t time;				 /* never 0 */
	uint64_t entered, old_address, old_size; /* REPLACE, REMAP */
	uint64_t variant;			 /* enum allocator, or enum mapped_kind */
	uint64_t epoch;				 /* STACK */
	size_t word_count;			 /* STACK: addresses; NAME: text */
	uint64_t words[2 * NAME_WORDS];
};

static inline bool heap_event_is_of_blocks(const struct heap_event *event)
{
	return event->kind >= EVENT_ALLOCATE && event->kind <= EVENT_REPLACE;
}

/* A program may name or forget "everything"; no real block is cut by this. */
static inline void heap_event_clamp(uint64_t address, uint64_t size, uint64_t *start,
				    uint64_t *length)
{
	*start = address < EVENT_ADDRESS_LIMIT ? address : EVENT_ADDRESS_LIMIT;
	*length = size < EVENT_ADDRESS_LIMIT - *start ? size : EVENT_ADDRESS_LIMIT - *start;
}

/* An ALLOCATE or a FREE. Nearly all events are, and unlike a heap_event this fits in registers. */
struct quick_event {
	bool is_free;
	uint64_t time, address, size, stack;
};

/* False, and nothing is read, unless the run's next event is of those kinds. */
static inline bool heap_event_next_quick(struct event_run *run, struct quick_event *event)
{
	const volatile uint64_t *words = run->words;
	if (run->left < 2)
		return false;
	uint64_t time = words[0], head = words[1], kind = head >> EVENT_KIND_SHIFT;
	size_t length = 2;
	if (!time || time > run->until)
		return false;
	*event = (struct quick_event){ kind == EVENT_FREE, time, head & EVENT_ADDRESS_MASK };
	if (kind != EVENT_FREE) {
		length = 4;
		if (kind != EVENT_ALLOCATE || run->left < length)
			return false;
		heap_event_clamp(event->address, words[2], &event->address, &event->size);
		event->stack = words[3];
	}
	run->words += length;
	run->left -= length;
	run->events++;
	return true;
}

/* Reads an event of any kind. False at the end of the run, and where it is damaged. */
bool heap_event_next(struct event_run *run, struct heap_event *event);
