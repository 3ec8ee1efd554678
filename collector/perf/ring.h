/* The reader's side of a perf ring buffer. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct ring {
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size; /* a power of two */
};

/* Gets whole records, one after another; they are valid only during the call. */
typedef struct error *ring_consumer(void *context, const void *records, size_t size);

/* Maps `pages` (a power of two) of data behind the control page. The error carries the errno. */
MUST_CHECK struct error *ring_map(struct ring *ring, int fd, size_t pages);
void ring_unmap(struct ring *ring);
/* Passes on all that is there now, and frees its room. Only a record that wraps is copied. */
MUST_CHECK struct error *ring_drain(struct ring *ring, ring_consumer *consume, void *context);
