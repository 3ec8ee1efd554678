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

/* The part of heap_event_next for all but the two commonest kinds. Its length in words, or 0. */
size_t heap_event_parse(const volatile uint64_t *words, size_t left, uint64_t head,
			struct heap_event *event);

/* A program may name or forget "everything"; no real block is cut by this. */
static inline void heap_event_clamp(uint64_t address, uint64_t size, uint64_t *start,
				    uint64_t *length)
{
	*start = address < EVENT_ADDRESS_LIMIT ? address : EVENT_ADDRESS_LIMIT;
	*length = size < EVENT_ADDRESS_LIMIT - *start ? size : EVENT_ADDRESS_LIMIT - *start;
}

/*
 * Looks ahead through allocations and frees, and gives the addresses of up to `most` frees.
 * Returns how many words it passed. Only for hints, as nothing is checked.
 */
size_t heap_event_peek_frees(const struct event_run *run, uint64_t *addresses, size_t most,
			     size_t *count);

/* False at the end of the run, and where it is damaged. */
static inline bool heap_event_next(struct event_run *run, struct heap_event *event)
{
	const volatile uint64_t *words = run->words;
	uint64_t time = run->left ? words[0] : 0;
	if (!run->left || time > run->until)
		return false;
	uint64_t head = run->left >= 2 && time ? words[1] : 0;
	size_t length;
	event->time = time;
	if (head >> EVENT_KIND_SHIFT == EVENT_FREE) {
		event->kind = EVENT_FREE;
		event->address = head & EVENT_ADDRESS_MASK;
		length = 2;
	} else if (head >> EVENT_KIND_SHIFT == EVENT_ALLOCATE && run->left >= 4) {
		event->kind = EVENT_ALLOCATE;
		heap_event_clamp(head & EVENT_ADDRESS_MASK, words[2], &event->address,
				 &event->size);
		event->stack = words[3];
		length = 4;
	} else if (!(length = heap_event_parse(words, run->left, head, event))) {
		run->damaged = true;
		return false;
	}
	run->words += length;
	run->left -= length;
	run->events++;
	return true;
}
