#include "analyzer/names/loops/walk_store.h"

#include "analyzer/names/flow/flow.h"
#include "analyzer/names/loops/walk_store.sql.h"
#include "base/number.h"

enum {
	MOST_MAJOR_WALKS = 8,
	WIDEST_WORD_BYTES = 8,
	MOST_FIELDS_IN_ACCESS = 256,
};

struct open_walk {
	struct walk_key {
		int64_t loop_id, object_id, pace, step, chain;
	} key;
	struct walk walk;
	struct motion *motion;
	int64_t samples;
};

struct object_set {
	const struct object *object;
	footprint_list footprints;
	struct working_set set;
};

struct error *walk_store_start(struct walk_store *store, const struct visits *visits)
{
	store->object_sets = MAP_OF(struct object_set, object);
	store->open = MAP_OF(struct open_walk, key);
	VEC_FOREACH(visit, &visits->list) {
		struct object_set *known =
			map_insert(&store->object_sets, &(*visit)->key.object, NULL);
		TRY_ALLOC(known);
		store->samples += (*visit)->samples;
		VEC_FOREACH(footprint, &(*visit)->footprints)
			TRY_ALLOC(vec_push(&known->footprints, *footprint));
	}
	MAP_FOREACH(struct object_set, known, &store->object_sets) {
		known->set = working_set_of(&known->footprints, known->object->size);
		vec_free(&known->footprints);
	}
	return NULL;
}

static struct error *add_fields(struct walk_store *store, const struct walk *walk,
				const struct layout *layout, int64_t offset, int64_t bytes)
{
	const struct field *last = NULL;
	for (int64_t i = 0; layout->size > 0 && i < MIN(bytes, MOST_FIELDS_IN_ACCESS); i++) {
		int64_t at = modulo(offset + i, layout->size);
		const struct field_range *range = layout_range_at(layout, at);
		if (!range)
			continue;
		if (TAKE_OR(last, range->field) != range->field)
			TRY(db_run(store->naming->db, sql_add_walk_field, DB_INT(walk->id),
				   DB_INT(range->field->id)));
		/* On to the last of this field's bytes. */
		i += MIN(range->width - (at - range->lo) % range->stride, range->hi - at) - 1;
	}
	return NULL;
}

/* The fields that lie at known distances from a sampled one. This needs no type from the code. */
static struct error *add_neighbours(struct walk_store *store, const struct walk *walk,
				    const struct data_visit *visit, const struct motion *motion)
{
	if (!visit->field)
		return NULL;
	TRY(db_run(store->naming->db, sql_add_walk_field, DB_INT(walk->id),
		   DB_INT(visit->field->id)));
	bool is_placed =
		visit->field->size <= WIDEST_WORD_BYTES && 2 * visit->field_lead > visit->samples;
	for (size_t i = 0; motion && is_placed && i < motion->neighbour_count; i++) {
		int64_t offset = visit->field->offset + motion->neighbours[i].distance;
		if (pace_is_regular(motion->pace) || (offset >= 0 && offset < visit->layout->size))
			TRY(add_fields(store, walk, visit->layout, offset,
				       motion->neighbours[i].bytes));
	}
	return NULL;
}

struct error *walk_store_add(struct walk_store *store, struct data_visit *visit, int64_t loop_id,
			     int64_t reuser_id, const struct motion *motion)
{
	struct walk_key key = { loop_id, visit->key.object->id };
	if (motion) {
		key.pace = motion->pace.kind;
		key.step = pace_is_regular(motion->pace) ? motion->pace.step : 0;
		key.chain = motion->chain;
	}
	bool added;
	struct open_walk *open = map_insert(&store->open, &key, &added);
	TRY_ALLOC(open && vec_push(&open->walk.visits, visit));
	struct walk *walk = &open->walk;
	open->samples += visit->samples;
	walk->is_major = MOST_MAJOR_WALKS * open->samples > store->samples;
	if (added) {
		walk->id = ++store->walks;
		walk->object = visit->key.object;
		TRY_ALLOC(!motion || (walk->motion = open->motion = malloc(sizeof(*motion))));
	}
	if (added || visit->samples > walk->busiest->samples) {
		walk->busiest = visit;
		walk->reuser_id = reuser_id;
		if (motion)
			*open->motion = *motion;
	}
	TRY(db_run(store->naming->db, sql_add_walk_step, DB_INT(visit->key.instruction->id),
		   DB_INT(walk->object->id), DB_INT(walk->id),
		   DB_REAL((double)visit->straddling / (double)MAX(visit->footprints.count, 1))));
	return add_neighbours(store, walk, visit, motion);
}

/* The fields that the scope reaches through other pointers of the same type. */
static struct error *add_typed_fields(struct walk_store *store, const struct walk *walk,
				      struct reading *reading)
{
	const struct layout *layout = walk->busiest->layout;
	struct binary *binary = walk->busiest->key.instruction->module->binary;
	if (!layout || !layout->field_count || !binary->debug)
		return NULL;
	SCOPE_FOREACH(step, reading, walk->motion->scope) {
		const struct deduction *code =
			step->address
				? flow_finding_at(binary->debug, binary->elf, step->code->address)
				: NULL;
		if (code && code->type && code->type->layout == layout && !step->code->prefetches)
			TRY(add_fields(store, walk, layout, code->offset, code->width));
	}
	return NULL;
}

static struct error *write_walk(struct walk_store *store, const struct open_walk *open)
{
	const struct walk *walk = &open->walk;
	struct walk_traits it;
	TRY(walk_describe(walk, &it));
	const struct object_set *whole = map_find(&store->object_sets, &walk->object);
	const struct working_set *set = &it.working_set;
	return db_run(store->naming->db, sql_add_walk, DB_INT(walk->id), DB_ID(open->key.loop_id),
		      DB_INT(walk->object->id), ID_OF(walk->busiest->layout), DB_TEXT(it.pattern),
		      DB_ID(it.direction), DB_ID(it.stride.bytes), DB_ID(it.stride.used_bytes),
		      DB_ID(it.stride.in_lap), DB_ID(it.spacing), DB_ID(it.laps),
		      DB_ID(it.lap_bytes), DB_ID(it.laps_to_reuse), DB_ID(walk->reuser_id),
		      DB_INT(walk->motion && walk->motion->is_crosswise),
		      DB_INT(open->key.chain == CHAIN_BY_POINTER), DB_INT(it.is_repeated),
		      DB_INT_IF(it.knows_order, it.is_ordered), DB_INT(it.is_scattered),
		      DB_ID(set->bytes), DB_ID(set->low), DB_ID(set->high), DB_ID(set->line_bytes),
		      DB_ID(whole->set.line_bytes), DB_ID(walk->busiest->width),
		      DB_ID(it.misalignment));
}

static void close_walks(struct walk_store *store)
{
	MAP_FOREACH(struct open_walk, open, &store->open) {
		vec_free(&open->walk.visits);
		free(open->motion);
	}
	map_clear(&store->open);
}

struct error *walk_store_flush(struct walk_store *store, struct reading *reading)
{
	MAP_FOREACH(struct open_walk, open, &store->open) {
		TRY(write_walk(store, open));
		if (open->motion)
			TRY(add_typed_fields(store, &open->walk, reading));
	}
	close_walks(store);
	return NULL;
}

void walk_store_clear(struct walk_store *store)
{
	close_walks(store);
	MAP_FOREACH(struct object_set, known, &store->object_sets)
		vec_free(&known->footprints);
	map_clear(&store->object_sets);
}
