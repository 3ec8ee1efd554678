/* What the dynamic loader has mapped, and when that changes. */
#pragma once

#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "collector/preload/system.h"

struct loaded_object {
	uintptr_t start, end;
	const uint8_t *eh_frame_hdr; /* may be NULL */
};

struct loader {
	const struct r_debug *debug; /* NULL before loader_start */
	_Atomic uint64_t generation;
};
extern struct loader loader;

void loader_start(void);
/*
 * Takes no lock where glibc is 2.35 or later. Of a program with gaps between its segments, that
 * gives the bounds of one segment.
 */
bool loader_find_object(uintptr_t address, struct loaded_object *object);

INLINE bool loader_object_holds(const struct loaded_object *object, uintptr_t address)
{
	return address - object->start < object->end - object->start;
}

/* dlclose frees its record of an object after unmapping it, which is how we hear of that. */
INLINE void loader_notice_free(void)
{
	if (UNLIKELY(loader.debug && loader.debug->r_state == RT_DELETE))
		atomic_fetch_add(&loader.generation, 1);
}

/* While this stays the same, no code has been unloaded. */
INLINE uint64_t loader_generation(void)
{
	return atomic_load_explicit(&loader.generation, memory_order_acquire);
}
