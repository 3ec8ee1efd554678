/* The events of a recording, and which of them each record belongs to. */
#pragma once

#include "base/vec.h"
#include "collector/resolve/resolver.h"
#include "collector/source/source.h"

/* For how long an event could sample, and did. */
struct event_time {
	uint64_t cpu_ns; /* that the tasks spent on its CPUs */
	bool has_cpu_ns;
	double running_share; /* in which it had a counter; negative if unknown */
};

struct known_event {
	struct event event;
	uint32_t index;
	struct stored_event stored; /* zero until its first sample, or the end */
	uint64_t delivered;	    /* samples of our tasks, stored or not */
	struct event_time time;
};

struct known_events {
	struct writer *writer;
	VEC(struct known_event *) list;
	struct map ids;
	const struct event_id *last_id;
	uint32_t stored;
};

void known_events_init(struct known_events *events, struct writer *writer);
void known_events_clear(struct known_events *events);
MUST_CHECK struct error *known_events_add(struct known_events *events, const struct event *event,
					  size_t *index);
MUST_CHECK struct error *known_events_add_id(struct known_events *events, size_t index,
					     uint64_t id);
/* NULL if the record's id is of no known event. */
struct known_event *known_events_of_record(struct known_events *events, const void *bytes,
					   size_t size);

/* 0 if each sample has its own. */
uint64_t known_event_period(const struct known_event *known);

MUST_CHECK struct error *known_events_store(struct known_events *events, struct known_event *event);
/* At the end: stores those that had no sample, and what each delivered in how much time. */
MUST_CHECK struct error *known_events_finish(struct known_events *events);
