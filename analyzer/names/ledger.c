#include "analyzer/names/ledger.h"

#include <assert.h>

#include "analyzer/names/ledger.sql.h"
#include "base/number.h"
#include "base/vec.h"

enum {
	MOST_KEYS = 200000, /* in each map: about 50 MB of facts */
};

struct event_entry {
	int64_t id, slice_ns;
};

struct fact_entry {
	struct fact_key {
		int64_t phase_id, access_id, instruction_id;
		const void *object, *layout, *field;
	} key;
	struct fact fact;
};

struct slice_entry {
	struct fact_slice_key {
		const struct event_entry *event;
		const struct object *object;
		int64_t index;
	} key;
	struct fact_sums sums;
};

struct ledger ledger_start(struct naming *naming)
{
	return (struct ledger){ naming, MAP_OF(struct event_entry, id),
				MAP_OF(struct fact_entry, key), MAP_OF(struct slice_entry, key) };
}

void ledger_clear(struct ledger *ledger)
{
	map_clear(&ledger->events);
	map_clear(&ledger->facts);
	map_clear(&ledger->slices);
}

struct error *ledger_add_event(struct ledger *ledger, int64_t id, int64_t slice_ns)
{
	assert(slice_ns > 0);
	struct event_entry *event = map_insert(&ledger->events, &id, NULL);
	TRY_ALLOC(event);
	event->slice_ns = slice_ns;
	return NULL;
}

static void sums_add(struct fact_sums *sums, const struct fact_sums *more)
{
	sums->samples += more->samples;
	sums->period += more->period;
	sums->latency += more->latency;
}

struct fact_place {
	uint64_t order;
	const struct fact *fact;
};

static int compare_places(const void *a, const void *b)
{
	return COMPARE(((const struct fact_place *)a)->order,
		       ((const struct fact_place *)b)->order);
}

/* By object and instruction, so that the index, and each later join, stays on one page for long. */
static struct error *write_facts(struct ledger *ledger)
{
	AUTO_VEC VEC(struct fact_place) places = { 0 };
	MAP_FOREACH(struct fact_entry, entry, &ledger->facts) {
		const struct fact *fact = &entry->fact;
		uint64_t object_id = fact->blame.object ? (uint64_t)fact->blame.object->id : 0;
		struct fact_place place = { object_id << 32 | (uint32_t)fact->instruction_id,
					    fact };
		TRY_ALLOC(vec_push(&places, place));
	}
	vec_sort(&places, compare_places);
	VEC_FOREACH(place, &places) {
		const struct fact *fact = place->fact;
		const struct blame *blame = &fact->blame;
		const struct offsets *offsets = &blame->offsets;
		TRY(db_run(ledger->naming->db, sql_add_fact, DB_INT(fact->phase_id),
			   DB_INT(fact->access_id), DB_ID(fact->instruction_id),
			   ID_OF(blame->object), ID_OF(blame->layout), ID_OF(blame->field),
			   DB_INT(fact->sums.samples), DB_INT(fact->sums.period),
			   DB_REAL(fact->sums.latency), DB_INT_IF(offsets->known, offsets->min),
			   DB_INT_IF(offsets->known, offsets->max),
			   DB_INT_IF(offsets->known, offsets->stride),
			   DB_INT_IF(fact->has_time, fact->first_ns),
			   DB_INT_IF(fact->has_time, fact->last_ns)));
	}
	map_clear(&ledger->facts);
	return NULL;
}

struct error *ledger_add_fact(struct ledger *ledger, const struct fact *fact)
{
	if (map_count(&ledger->facts) >= MOST_KEYS)
		TRY(write_facts(ledger));
	struct fact_key key = { fact->phase_id,	    fact->access_id,	fact->instruction_id,
				fact->blame.object, fact->blame.layout, fact->blame.field };
	bool added;
	struct fact_entry *entry = map_insert(&ledger->facts, &key, &added);
	TRY_ALLOC(entry);
	struct fact *total = &entry->fact;
	if (added) {
		*total = *fact;
		return NULL;
	}
	sums_add(&total->sums, &fact->sums);
	offsets_merge(&total->blame.offsets, &fact->blame.offsets);
	if (fact->has_time) {
		total->first_ns =
			total->has_time ? MIN(total->first_ns, fact->first_ns) : fact->first_ns;
		total->last_ns =
			total->has_time ? MAX(total->last_ns, fact->last_ns) : fact->last_ns;
		total->has_time = true;
	}
	return NULL;
}

static struct error *write_slice(struct ledger *ledger, const struct fact_slice_key *key,
				 const struct fact_sums *sums)
{
	if ((int64_t)sums->samples <= 0)
		return NULL;
	return db_run(ledger->naming->db, sql_add_slice_fact, DB_INT(key->event->id),
		      ID_OF(key->object), DB_INT(key->index), DB_INT(key->event->slice_ns),
		      DB_INT(sums->samples), DB_INT(sums->period), DB_REAL(sums->latency));
}

static struct error *add_to_slice(struct ledger *ledger, const struct fact_slice_key *key,
				  const struct fact_sums *sums)
{
	struct slice_entry *entry = map_insert(&ledger->slices, key, NULL);
	TRY_ALLOC(entry);
	sums_add(&entry->sums, sums);
	return NULL;
}

struct error *ledger_move_sample(struct ledger *ledger, int64_t event_id, const struct object *from,
				 const struct fact *sample)
{
	const struct event_entry *event = map_find(&ledger->events, &event_id);
	if (!event)
		return NULL;
	const struct fact_sums *sums = &sample->sums;
	struct fact_slice_key key = { event, from, MAX(sample->first_ns, 0) / event->slice_ns };
	TRY(add_to_slice(ledger, &key,
			 &(struct fact_sums){ -sums->samples, -sums->period, -sums->latency }));
	key.object = sample->blame.object;
	return add_to_slice(ledger, &key, sums);
}

struct error *ledger_add_slice(struct ledger *ledger, int64_t event_id, const struct object *object,
			       int64_t index, const struct fact_sums *sums)
{
	struct fact_slice_key key = { map_find(&ledger->events, &event_id), object, index };
	if (!key.event)
		return NULL;
	/* What was moved must stay until the end, so a full map is passed by, not emptied. */
	if (map_count(&ledger->slices) >= MOST_KEYS && !map_find(&ledger->slices, &key))
		return write_slice(ledger, &key, sums);
	return add_to_slice(ledger, &key, sums);
}

struct error *ledger_finish(struct ledger *ledger)
{
	MAP_FOREACH(struct slice_entry, entry, &ledger->slices)
		TRY(write_slice(ledger, &entry->key, &entry->sums));
	return write_facts(ledger);
}
