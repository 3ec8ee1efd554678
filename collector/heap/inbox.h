/*
 * The collector's end of the shared segment (collector/preload/protocol.h): turns the chunks that
 * the program's threads fill into one stream of events in time order. The program can write
 * anything there at any moment, so each value is read once and checked.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "collector/preload/protocol.h"

struct heap_event {
	enum event_kind kind;
	const struct chunk_owner *owner;
	bool opens_chunk;
	uint64_t time, address;
	uint64_t size, stack;			 /* 0 where the kind has none */
	uint64_t entered, old_address, old_size; /* REPLACE, REMAP */
	uint64_t variant;			 /* enum allocator, or enum mapping_kind */
	size_t word_count;			 /* STACK: addresses; NAME: text */
	uint64_t words[2 * NAME_WORDS];
};

struct inbox_totals {
	uint64_t events, dropped, damaged_chunks;
};

struct inbox;

/* Fills in the settings' version, token and namespace. */
MUST_CHECK struct error *inbox_create(struct segment_settings settings, struct inbox **inbox);
/* Also tells programs that are still running to stop tracking. */
void inbox_free(struct inbox *inbox);
/* The value for SEGMENT_VARIABLE. */
const char *inbox_address(const struct inbox *inbox);

/* Takes note of what has been written so far. True if the segment is filling up. */
bool inbox_poll(struct inbox *inbox, uint64_t now, uint64_t ticks_per_ms);
/* The next event that a poll has seen, if its time is at most `until`. Valid until the next call.
 */
const struct heap_event *inbox_next(struct inbox *inbox, uint64_t until);

/* Whether an event that would have ended this block, or this mapping or range, may be lost. */
bool inbox_doubts_block(const struct inbox *inbox, uint64_t start, uint64_t born);
bool inbox_doubts_span(const struct inbox *inbox, uint64_t born);
struct inbox_totals inbox_totals(const struct inbox *inbox);
