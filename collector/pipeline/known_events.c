#include "collector/pipeline/known_events.h"

#include <assert.h>

#include "base/clock.h"
#include "collector/perf/perf_record.h"
#include "collector/pipeline/pipeline.sql.h"

struct event_id {
	uint64_t id;
	struct known_event *event;
};

void known_events_init(struct known_events *events, struct writer *writer)
{
	*events = (struct known_events){ .writer = writer, .ids = MAP_OF(struct event_id, id) };
}

void known_events_clear(struct known_events *events)
{
	VEC_FOREACH(event, &events->list)
		free(*event);
	vec_free(&events->list);
	map_clear(&events->ids);
}

struct error *known_events_add(struct known_events *events, const struct event *event,
			       size_t *index)
{
	assert(event->source);
	AUTO_FREE struct known_event *known = malloc(sizeof(*known));
	TRY_ALLOC(known);
	*index = events->list.count;
	*known = (struct known_event){ *event, (uint32_t)*index, .time.running_share = -1 };
	TRY_ALLOC(vec_push(&events->list, TAKE(known)));
	return NULL;
}

struct error *known_events_add_id(struct known_events *events, size_t index, uint64_t id)
{
	assert(index < events->list.count);
	struct event_id *entry = map_insert(&events->ids, &id, NULL);
	TRY_ALLOC(entry);
	entry->event = events->list.items[index];
	return NULL;
}

struct known_event *known_events_of_record(struct known_events *events, const void *bytes,
					   size_t size)
{
	if (!events->list.count)
		return NULL;
	struct known_event *first = events->list.items[0];
	uint64_t id;
	/* The records that perf makes up have id 0 and the first event's layout. */
	if (events->list.count == 1 || !perf_record_peek_id(&first->event.attr, bytes, size, &id) ||
	    !id)
		return first;
	if (!events->last_id || events->last_id->id != id)
		events->last_id = map_find(&events->ids, &id);
	return events->last_id ? events->last_id->event : NULL;
}

uint64_t known_event_period(const struct known_event *known)
{
	const struct event *event = &known->event;
	if (!event->attr.freq)
		return event->attr.sample_period;
	/* For its clocks the kernel turns a frequency into a period once and for all. */
	return event_traits(event).measures_time && event->attr.sample_freq
		       ? NS_PER_SECOND / event->attr.sample_freq
		       : 0;
}

struct error *known_events_store(struct known_events *events, struct known_event *known)
{
	const struct event *event = &known->event;
	struct traits traits = event_traits(event);
	known->stored.id = ++events->stored;
	known->stored.is_first_touch = event->role == EVENT_FIRST_TOUCH;
	known->stored.period = known_event_period(known);
	return writer_put(events->writer, sql_add_event, DB_INT(known->stored.id),
			  DB_INT(WRITER_RECORDING_ID), DB_TEXT(event->name),
			  DB_TEXT(event->source->name), DB_INT(known->stored.is_first_touch),
			  DB_ID(known->stored.period),
			  DB_INT_IF(event->attr.freq, event->attr.sample_freq),
			  DB_TEXT(event->weight_kind), DB_INT(traits.measures_time),
			  DB_INT(traits.counts_accesses), DB_INT(traits.counts_faults),
			  DB_INT(traits.counts_exactly), DB_INT(traits.sees_writes),
			  DB_INT(traits.watches_range), DB_INT(traits.needs_recovery));
}

struct error *known_events_finish(struct known_events *events)
{
	VEC_FOREACH(each, &events->list) {
		struct known_event *known = *each;
		enum event_role role = known->event.role;
		if (!known->stored.id && (role == EVENT_SAMPLES || role == EVENT_FIRST_TOUCH))
			TRY(known_events_store(events, known));
		const struct event_time *time = &known->time;
		if (known->stored.id)
			TRY(writer_put(events->writer, sql_finish_event, DB_INT(known->stored.id),
				       DB_INT(known->delivered),
				       DB_INT_IF(time->has_cpu_ns, time->cpu_ns),
				       DB_REAL(time->running_share)));
	}
	return NULL;
}
