/* The part of memory.h that says what holds an address. */
#include "collector/heap/memory_parts.h"

/*
 * Gives the youngest that held the address, and returns its table. NULL if there is none, or it may
 * have ended unseen or hidden a younger one.
 */
static struct block_table *find_holder(struct memory *memory, uint64_t address, uint64_t time,
				       struct block *holder)
{
	const struct inbox *inbox = memory->context->inbox;
	struct block range = block_table_find(&memory->ranges, address, time);
	struct block mapping = block_table_find(&memory->mappings, address, time);
	struct block block = block_table_find(&memory->blocks, address, time);
	bool may_have_forgotten = time < memory->context->last_end;

	if (memory->ranges.was_used && may_have_forgotten)
		return NULL;
	bool is_block = block.born > mapping.born;
	*holder = is_block ? block : mapping;
	if (is_block && inbox_doubts_block(inbox, block.start, block.born))
		return NULL;
	if (range.born > holder->born) {
		*holder = range;
		return inbox_doubts_span(inbox, range.born) ? NULL : &memory->ranges;
	}
	if (is_block)
		return &memory->blocks;
	/* In an arena, this may be a block whose allocation was dropped. */
	if (!mapping.born || (site_is_arena(mapping.site) && inbox_totals(inbox).dropped))
		return NULL;
	return may_have_forgotten || inbox_doubts_span(inbox, mapping.born) ? NULL
									    : &memory->mappings;
}

/* Makes the block's region, unless `*region_id` is one already. */
static struct error *place(struct memory *memory, const struct block *block, uint64_t died,
			   uint32_t space_id, uint32_t *region_id, struct placement *placement)
{
	struct memory_context *context = memory->context;
	struct allocation_site *site = block->site;
	uint64_t base = site->shared_base ? site->shared_base : block->start;
	if (!*region_id) {
		TRY(sites_store(context->sites, site));
		struct region region = { site->origin_id,
					 space_id,
					 base,
					 block->start + block->size - base,
					 ticks_to_ns(&context->ticks, block->born),
					 died ? ticks_to_ns(&context->ticks, died) : 0 };
		TRY(catalog_add_region(context->catalog, &region, region_id));
	}
	*placement = (struct placement){ *region_id, site->origin_id, base };
	return NULL;
}

static struct prepared_block *find_prepared(struct memory *memory, const struct heap_query *query,
					    uint64_t time)
{
	VEC_FOREACH(prepared, &memory->prepared)
		if (prepared->tid == query->tid && prepared->block.born <= time &&
		    block_holds(&prepared->block, query->addr)) {
			prepared->block.site = sites_find(memory->context->sites, prepared->stack);
			return prepared->block.site ? prepared : NULL;
		}
	return NULL;
}

struct error *memory_locate(struct memory *memory, const struct heap_query *query, uint64_t time,
			    struct placement *placement)
{
	memory->context->queries++;
	struct prepared_block *prepared = find_prepared(memory, query, time);
	if (prepared)
		return place(memory, &prepared->block, 0, query->space_id, &prepared->region_id,
			     placement);

	TRY(memory_settle_at(memory->context, query->addr));
	struct block block;
	struct block_table *table = find_holder(memory, query->addr, time, &block);
	if (!table || !block.site)
		return NULL;
	memory->context->queries_in_mappings += site_is_private_mapping(block.site);
	struct sampled_block *sampled = memory_mark_sampled(memory, table, &block);
	TRY_ALLOC(sampled);
	return place(memory, &block, memory->died, query->space_id, &sampled->region_id, placement);
}

struct error *memory_find_holder(struct memory *memory, uint64_t address,
				 struct heap_holder *holder)
{
	TRY(memory_settle(memory->context));
	struct block block;
	if (find_holder(memory, address, UINT64_MAX, &block) && block.site)
		*holder = (struct heap_holder){ block.site, block.start, block.start + block.size,
						block.site->shared_base ?: block.start,
						site_is_arena(block.site) };
	return NULL;
}

struct error *memory_list_edges(struct memory *memory, uint64_t start, uint64_t end,
				uint64_t least_bytes, address_list *edges)
{
	TRY(memory_settle(memory->context));
	const struct block_table *tables[] = { &memory->blocks, &memory->mappings,
					       &memory->ranges };
	AUTO_VEC block_list blocks = { 0 };
	for (size_t i = 0; i < COUNT_OF(tables); i++)
		TRY_ALLOC(
			block_table_list(tables[i], block_level(least_bytes), start, end, &blocks));
	VEC_FOREACH(block, &blocks)
		TRY_ALLOC(block->size < least_bytes ||
			  (vec_push(edges, block->start) &&
			   vec_push(edges, block->start + block->size)));
	return NULL;
}
