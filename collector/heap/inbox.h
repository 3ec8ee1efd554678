/*
 * The collector's end of the shared segment (collector/preload/protocol.h): turns the chunks that
 * the program's threads fill into runs of events in time order.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "collector/heap/heap_event.h"

struct inbox_totals {
	uint64_t events, dropped, damaged_chunks;
	bool abandoned; /* a process gave up on us */
};

struct inbox;

/* Fills in the settings' version, token and namespace. */
MUST_CHECK struct error *inbox_create(struct segment_settings settings, struct inbox **inbox);
/* Also tells programs that are still running to stop tracking. */
void inbox_free(struct inbox *inbox);
/* As shmget gave it. */
int inbox_segment_id(const struct inbox *inbox);
/* The value for SEGMENT_VARIABLE. */
const char *inbox_address(const struct inbox *inbox);

/* Takes note of what has been written so far. True if the segment is filling up. */
bool inbox_poll(struct inbox *inbox, uint64_t now, uint64_t ticks_per_ms);
/* Takes back the last chunks of a process that has ended, though its tids may live on. */
void inbox_end_process(struct inbox *inbox, int32_t pid, uint64_t instance);
/* The earliest events that a poll has seen, up to `until`. End each run before the next poll. */
bool inbox_begin_run(struct inbox *inbox, uint64_t until, struct event_run *run);
void inbox_end_run(struct inbox *inbox, const struct event_run *run);

/* Whether an event that would have ended this block, or this mapping or range, may be lost. */
bool inbox_doubts_block(const struct inbox *inbox, uint64_t start, uint64_t born);
bool inbox_doubts_span(const struct inbox *inbox, uint64_t born);
struct inbox_totals inbox_totals(const struct inbox *inbox);
