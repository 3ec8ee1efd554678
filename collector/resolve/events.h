/* The events of a recording, and which of them each record belongs to. */
#pragma once

#include "base/vec.h"
#include "collector/source/event.h"
#include "collector/store/writer.h"

struct known_event {
	struct event event;
	uint32_t index;
	uint32_t id;	 /* 0 until it is stored */
	uint64_t period; /* once it is stored: the fixed one, or 0 */
};

struct events {
	VEC(struct known_event *) list;
	struct map ids;
	const struct event_id *last_id;
	uint32_t stored;
};

void events_init(struct events *events);
void events_clear(struct events *events);
MUST_CHECK struct error *events_add(struct events *events, const struct event *event,
				    size_t *index);
MUST_CHECK struct error *events_add_id(struct events *events, size_t index, uint64_t id);
/* NULL if the record's id is of no known event. */
struct known_event *events_of_record(struct events *events, const void *bytes, size_t size);

MUST_CHECK struct error *events_store(struct events *events, struct known_event *event,
				      struct writer *writer);
/* Those that could have had samples, but had none. */
MUST_CHECK struct error *events_store_rest(struct events *events, struct writer *writer);
