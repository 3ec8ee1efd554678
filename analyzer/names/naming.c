#include "analyzer/names/naming.h"

#include "analyzer/names/class_home.h"
#include "analyzer/names/facts.h"
#include "analyzer/names/folded_samples.h"
#include "analyzer/names/hot_types.h"
#include "analyzer/names/loops/hot_loops.h"
#include "analyzer/names/loops/kept_readings.h"
#include "analyzer/names/named_instruction.h"
#include "analyzer/names/named_module.h"
#include "analyzer/names/object.h"
#include "analyzer/names/origin_parts.h"
#include "analyzer/names/parts/pool.h"
#include "analyzer/names/parts/size_classes.h"
#include "analyzer/names/resident_objects.h"
#include "analyzer/names/site.h"
#include "analyzer/names/untyped.h"
#include "analyzer/names/uses.h"
#include "analyzer/names/variables/reach.h"
#include "analyzer/names/vote.h"
#include "base/number.h"
#include "base/progress.h"
#include "base/text.h"

void naming_start(struct naming *naming, struct db *db, const struct analysis_options *options)
{
	*naming = (struct naming){
		.db = db,
		.options = options,
		.recordings = MAP_OF(struct recording, id),
		.modules = MAP_OF(struct named_module, id),
		.instructions = MAP_OF(struct named_instruction, id),
		.origins = MAP_OF(struct origin_map, id),
		.binaries = MAP_OF_STRINGS(struct binary),
		.objects = MAP_OF_STRINGS(struct object),
		.classes = MAP_OF_STRINGS(struct class_home),
		.parts = MAP_OF(struct part, key),
		.layouts = { &naming->lasting, MAP_OF_STRINGS(struct layout) },
	};
}

static struct error *store_layouts(struct naming *naming)
{
	return layouts_store(&naming->layouts, naming->db);
}

enum {
	MOST_STEPS = 12
};

/* What the user sees as one step. */
static const struct naming_phase {
	const char *subject;
	struct error *(*steps[MOST_STEPS])(struct naming *);
} phases[] = {
	{ "code", { modules_load, instructions_name } },
	{ "allocations", { origins_load, uses_load, sites_name_all } },
	{ "types",
	  { folded_samples_review, votes_count, pools_divide, size_classes_divide,
	    reach_name_objects } },
	{ "loops", { hot_loops_read } },
	{ "samples", { facts_store } },
	{ "storing",
	  { resident_objects_store, hot_types_store, store_layouts, spans_store, origin_parts_store,
	    instructions_store, objects_store, modules_store_notes, untyped_explain } },
};

struct error *naming_run(struct naming *naming)
{
	for (size_t i = 0; i < COUNT_OF(phases); i++) {
		progress_phase("naming %s, step %zu of %zu (%s)", text_basename(naming->db->path),
			       i + 1, COUNT_OF(phases), phases[i].subject);
		for (size_t step = 0; step < MOST_STEPS && phases[i].steps[step]; step++) {
			TRY(phases[i].steps[step](naming));
			TRY_ALLOC(!naming_ran_short(naming));
		}
	}
	return NULL;
}

static void forget_samples(struct naming *naming)
{
	MAP_FOREACH(struct origin_map, origin, &naming->origins)
		vec_free(&origin->spans);
	map_clear(&naming->recordings);
	map_clear(&naming->instructions);
	map_clear(&naming->origins);
	map_clear(&naming->objects);
	map_clear(&naming->parts);
	arena_clear(&naming->arena);
}

void naming_restart(struct naming *naming, struct db *db, const struct analysis_options *options)
{
	forget_samples(naming);
	naming->db = db;
	naming->options = options;
	naming->use_count = 0;
	MAP_FOREACH(struct layout, layout, &naming->layouts.by_identity)
		layout->is_used = layout->is_quoted = false;
}

void naming_clear(struct naming *naming)
{
	forget_samples(naming);
	kept_readings_clear(&naming->readings);
	MAP_FOREACH(struct binary, binary, &naming->binaries)
		binary_close(binary);
	map_clear(&naming->modules);
	map_clear(&naming->binaries);
	map_clear(&naming->classes);
	map_clear(&naming->described);
	map_clear(&naming->layouts.by_identity);
	arena_clear(&naming->lasting);
}
