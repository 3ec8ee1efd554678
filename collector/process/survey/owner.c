#include "collector/process/survey/owner.h"

#include <sys/mman.h>

#include "base/number.h"
#include "collector/process/image.h"
#include "collector/process/thread_memory.h"

/* A time after all that has been applied. */
#define LATEST_NS (STILL_ALIVE - 1)

enum {
	MOST_BLOCK_EDGES = 2048 /* in one area; more blocks are found by sampling */
};

struct large_variables {
	struct module *module;
	VEC(struct address_range) ranges; /* in the file's own addresses */
};

void owners_init(struct owners *owners, struct heap *heap)
{
	*owners = (struct owners){ heap, MAP_OF(struct large_variables, module) };
}

void owners_clear(struct owners *owners)
{
	MAP_FOREACH(struct large_variables, variables, &owners->variables)
		vec_free(&variables->ranges);
	map_clear(&owners->variables);
}

/* *variables stays NULL unless the mapping is part of an image whose file is at hand. */
static struct error *find_variables(struct owners *owners, struct space *space,
				    struct mapping *mapping, struct large_variables **variables,
				    uint64_t *bias)
{
	if (mapping->kind == MAPPING_FILE)
		image_identify(space, mapping);
	struct elf_file *elf =
		mapping->image.module ? image_elf(space, &mapping->image, bias) : NULL;
	if (!elf)
		return NULL;
	bool added;
	TRY_ALLOC(*variables = map_insert(&owners->variables, &mapping->image.module, &added));
	size_t count = 0;
	const struct elf_symbol *symbol =
		added ? elf_file_symbols(elf, ELF_VARIABLE, &count) : NULL;
	for (; count; symbol++, count--)
		TRY_ALLOC(symbol->size < LARGE_OWNER_BYTES ||
			  vec_push(&(*variables)->ranges,
				   (struct address_range){ symbol->address,
							   symbol->address + symbol->size }));
	return NULL;
}

static bool is_worth_measuring(const struct owners *owners, const struct mapping *mapping)
{
	if (!mapping || !mapping->prot || mapping->size < LARGE_OWNER_BYTES)
		return false;
	const struct module *module = mapping->module;
	return !module ||
	       !(module->is_tracker ||
		 (owners->heap && heap_is_inbox(owners->heap, module->path->text, module->inode)));
}

static struct error *own_by_mapping(struct owners *owners, struct space *space,
				    struct mapping *mapping, uint64_t address, struct owner *owner)
{
	if (!is_worth_measuring(owners, mapping))
		return NULL;
	struct large_variables *variables = NULL;
	uint64_t bias;
	TRY(find_variables(owners, space, mapping, &variables, &bias));
	uint64_t base = mapping->image.module ? mapping->image.base : mapping->base;
	for (size_t i = 0; variables && i < variables->ranges.count; i++) {
		uint64_t start = variables->ranges.items[i].start + bias;
		uint64_t end = variables->ranges.items[i].end + bias;
		if (start <= address && address < end) {
			*owner = (struct owner){
				{ NULL, mapping, (int64_t)(start - base) }, start, end, base
			};
			return NULL;
		}
	}
	/* The rest of an image's constant parts is headers and tables. */
	if (!mapping->image.module || mapping->prot & PROT_WRITE)
		*owner = (struct owner){
			{ NULL, mapping, NO_PART }, mapping->start, mapping->end, base
		};
	return NULL;
}

struct error *owner_at(struct owners *owners, struct space *space, uint64_t address,
		       struct owner *owner)
{
	*owner = (struct owner){ .key.part = NO_PART };
	struct mapping *mapping = mapping_set_find(&space->tls, address, LATEST_NS)
					  ?: mapping_set_find(&space->stacks, address, LATEST_NS);
	struct heap_holder holder = { 0 };
	if (!mapping && owners->heap)
		TRY(heap_find_holder(owners->heap, space->pid, address, &holder));
	if (!holder.site)
		return own_by_mapping(owners, space,
				      mapping ?: mapping_set_find(&space->maps, address, LATEST_NS),
				      address, owner);
	*owner = (struct owner){ { holder.site, NULL, NO_PART },
				 holder.start,
				 holder.end,
				 holder.base,
				 holder.is_arena };
	return NULL;
}

static struct error *list_mapping_edges(struct owners *owners, struct space *space,
					struct mapping *mapping, address_list *edges)
{
	if (!is_worth_measuring(owners, mapping) ||
	    mapping->end - mapping->start < LARGE_OWNER_BYTES)
		return NULL;
	TRY_ALLOC(vec_push(edges, mapping->start) && vec_push(edges, mapping->end));
	struct large_variables *variables = NULL;
	uint64_t bias;
	TRY(find_variables(owners, space, mapping, &variables, &bias));
	for (size_t i = 0; variables && i < variables->ranges.count; i++)
		TRY_ALLOC(vec_push(edges, variables->ranges.items[i].start + bias) &&
			  vec_push(edges, variables->ranges.items[i].end + bias));
	return NULL;
}

struct error *owners_list_edges(struct owners *owners, struct space *space, uint64_t start,
				uint64_t end, uint64_t least_bytes, address_list *edges)
{
	size_t before = edges->count;
	if (owners->heap)
		TRY(heap_list_edges(owners->heap, space->pid, start, end, least_bytes, edges));
	if (edges->count - before > MOST_BLOCK_EDGES)
		edges->count = before;
	const struct mapping_set *sets[] = { &space->maps, &space->stacks, &space->tls };
	for (size_t i = 0; i < COUNT_OF(sets); i++)
		for (size_t at = mapping_set_index(sets[i], start);
		     at < sets[i]->current.count && sets[i]->current.items[at]->start < end; at++)
			TRY(list_mapping_edges(owners, space, sets[i]->current.items[at], edges));
	return NULL;
}
