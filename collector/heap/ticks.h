/*
 * Converts between the tracker's clock, which is cheap to read, and the sampling clock. Both are
 * read together now and then, and times in between are interpolated, which follows NTP's slewing.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	TICKS_ANCHORS = 512,
	TICKS_AXIS = 0,
	TICKS_NS_AXIS = 1,
};

struct ticks {
	bool use_tsc; /* else CLOCK_MONOTONIC */
	uint64_t (*now_ns)(void *context);
	void *context;
	uint64_t anchors[TICKS_ANCHORS][2]; /* rising on both axes; the older, the sparser */
	size_t count;
};

/* Whether the kernel holds the TSC to be steady and the same on every CPU. */
bool ticks_tsc_is_usable(void);
/* Takes the first two anchors. */
void ticks_start(struct ticks *ticks, uint64_t (*now_ns)(void *context), void *context);
/* Adds an anchor, if the last one is some milliseconds old. */
void ticks_calibrate(struct ticks *ticks);

uint64_t ticks_now(const struct ticks *ticks);
uint64_t ticks_per_ms(const struct ticks *ticks);
uint64_t ticks_from_ns(const struct ticks *ticks, uint64_t time_ns);
uint64_t ticks_to_ns(const struct ticks *ticks, uint64_t time);
