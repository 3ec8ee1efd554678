#include "collector/process/place.h"

#include "collector/process/image.h"

enum {
	MOST_REMEMBERED = 200000
}; /* beyond it origins repeat, which bounds our memory */

/* Mappings with equal keys are one origin. */
struct origin_key {
	uint64_t kind;	/* an enum mapping_kind; all of an image counts as its .bss */
	uint64_t owner; /* a module, task or lineage of spaces */
	uint64_t where, size;
};

struct known_origin {
	struct origin_key key;
	uint32_t id;
};

void place_init(struct spaces *all)
{
	all->origins = MAP_OF(struct known_origin, key);
}

void place_clear(struct spaces *all)
{
	map_clear(&all->origins);
}

/* Where threads cannot be asked for their stacks, the analyzer tells them by their use. */
static bool may_be_stack(struct space *space, const struct mapping *mapping)
{
	const uint64_t round_bytes = 64 << 10, time_ns = mapping->died_ns - 1;
	if (space->all->inspector->read_maps || mapping->name)
		return false;
	/* Of the mappings that were there before it, perf leaves out the guards. */
	if (!mapping->born_ns && !mapping_set_find(&space->maps, mapping->start - 1, time_ns))
		return mapping->size % round_bytes == 0;
	return mapping_set_has_guard(&space->maps, mapping, time_ns);
}

static struct error *describe(struct space *space, const struct mapping *mapping,
			      struct origin *origin, struct origin_key *key)
{
	struct modules *modules = &space->all->modules;
	enum mapping_kind kind = mapping->image.module ? MAPPING_BSS : mapping->kind;
	switch (kind) {
	case MAPPING_BSS:
		*origin = (struct origin){ "image", .text_offset = mapping->image.text_offset };
		TRY(module_id(modules, mapping->image.module, &origin->module_id));
		*key = (struct origin_key){ kind, origin->module_id, origin->text_offset };
		break;
	case MAPPING_FILE:
	case MAPPING_TLS:
		*origin = (struct origin){ kind == MAPPING_TLS ? "tls" : "file",
					   .name = mapping->name, .shared = mapping->shared };
		TRY(module_id(modules, mapping->module, &origin->module_id));
		*key = (struct origin_key){ kind, origin->module_id, origin->shared };
		break;
	case MAPPING_SHARED:
		/* Each piece of shared memory has an inode, and so a module, of its own. */
		*origin = (struct origin){ "anon", .name = "[shared anon]", .shared = true };
		*key = (struct origin_key){ kind, (uintptr_t)mapping->module,
					    mapping->module->inode ? 0 : mapping->base };
		break;
	case MAPPING_STACK:
		*origin = (struct origin){ "stack" };
		origin->task_id = mapping->task_id ? mapping->task_id : space->main_task_id;
		*key = (struct origin_key){ kind, origin->task_id, mapping->base };
		break;
	case MAPPING_BRK:
		*origin = (struct origin){ "brk" };
		*key = (struct origin_key){ kind, space->lineage, mapping->base };
		break;
	default:
		*origin = (struct origin){ may_be_stack(space, mapping) ? "guarded" : "anon",
					   .name = mapping->name };
		*key = (struct origin_key){ kind, space->lineage, mapping->base, mapping->size };
		break;
	}
	return NULL;
}

static struct error *find_origin(struct space *space, const struct mapping *mapping, uint32_t *id)
{
	struct spaces *all = space->all;
	struct origin origin;
	struct origin_key key;
	TRY(describe(space, mapping, &origin, &key));
	if (map_count(&all->origins) >= MOST_REMEMBERED)
		map_clear(&all->origins);
	struct known_origin *known = map_insert(&all->origins, &key, NULL);
	TRY_ALLOC(known);
	if (!known->id)
		TRY(catalog_add_origin(all->catalog, &origin, &known->id));
	*id = known->id;
	return NULL;
}

static struct error *add_region(struct space *space, struct mapping *mapping)
{
	struct region region = {
		.base = mapping->image.module ? mapping->image.base : mapping->base,
		.size = mapping->size,
		.born_ns = mapping->born_ns,
		.died_ns = mapping->died_ns == STILL_ALIVE ? 0 : mapping->died_ns,
	};
	TRY(space_id(space, &region.space_id));
	TRY(find_origin(space, mapping, &region.origin_id));
	mapping->placement = (struct placement){ .origin_id = region.origin_id, region.base };
	return catalog_add_region(space->all->catalog, &region, &mapping->placement.region_id);
}

static bool is_tracker(const struct module *module)
{
	return module && module->is_tracker;
}

struct error *place_mapping(struct space *space, struct mapping *mapping,
			    struct placement *placement)
{
	if (!mapping->placement.region_id) {
		if (mapping->kind == MAPPING_FILE)
			image_identify(space, mapping);
		if (is_tracker(mapping->module) || is_tracker(mapping->image.module))
			return place_tracker(space->all, placement);
		TRY(add_region(space, mapping));
	}
	*placement = mapping->placement;
	return NULL;
}

struct error *place_everywhere(struct spaces *all, const struct origin *origin,
			       struct region region, struct placement *known,
			       struct placement *placement)
{
	if (!known->region_id) {
		TRY(catalog_add_origin(all->catalog, origin, &region.origin_id));
		*known = (struct placement){ .origin_id = region.origin_id, region.base };
		TRY(catalog_add_region(all->catalog, &region, &known->region_id));
	}
	*placement = *known;
	return NULL;
}

struct error *place_kernel(struct spaces *all, struct placement *placement)
{
	return place_everywhere(all, &(struct origin){ "kernel", .shared = true },
				(struct region){ 0 }, &all->kernel, placement);
}

struct error *place_tracker(struct spaces *all, struct placement *placement)
{
	return place_everywhere(all,
				&(struct origin){ "file", .name = "[loadstone's heap tracker]" },
				(struct region){ 0 }, &all->tracker, placement);
}
