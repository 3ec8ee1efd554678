#include "collector/heap/memory.h"

#include "base/number.h"
#include "collector/heap/memory_parts.h"

/* For the path that every allocation takes. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

enum {
	CACHED_BLOCKS = 1 << 16, /* a table of more has outgrown the CPU's nearer caches */
	SLOTS_PER_ARRIVAL = 8,	 /* that a search of the nursery may look at */
	PREPARED_LIMIT = 1024,	 /* threads that are inside a slow allocation at one moment */
};

void memory_init(struct memory *memory, struct memory_context *context, struct memory *parent,
		 uint64_t born)
{
	*memory = (struct memory){ context, born, .regions = MAP_OF(struct sampled_block, key) };
	if (parent) {
		memory->blocks = block_table_share(&parent->blocks);
		memory->mappings = block_table_share(&parent->mappings);
		memory->ranges = block_table_share(&parent->ranges);
	}
}

void memory_clear(struct memory *memory)
{
	block_table_clear(&memory->blocks);
	block_table_clear(&memory->mappings);
	block_table_clear(&memory->ranges);
	vec_free(&memory->prepared);
	map_clear(&memory->regions);
}

static struct block_key key_of(const struct block *block)
{
	return (struct block_key){ block->start, block->size, block->born };
}

struct sampled_block *memory_mark_sampled(struct memory *memory, struct block_table *table,
					  const struct block *block)
{
	struct block_key key = key_of(block);
	if (!block->sampled)
		block_table_mark_sampled(table, block);
	return map_insert(&memory->regions, &key, NULL);
}

static struct error *end_region(struct memory *memory, const struct block *block, uint64_t died)
{
	struct block_key key = key_of(block);
	struct sampled_block *sampled = map_find(&memory->regions, &key);
	if (!sampled)
		return NULL;
	uint32_t region_id = sampled->region_id;
	map_remove(&memory->regions, sampled);
	struct memory_context *context = memory->context;
	return catalog_end_region(context->catalog, region_id, ticks_to_ns(&context->ticks, died));
}

/* For a block that has been taken out of its table. */
static ALWAYS_INLINE struct error *retire(struct memory *memory, const struct block *block,
					  uint64_t died)
{
	memory_discount(memory, block, block->size);
	memory->context->last_end = MAX(memory->context->last_end, died);
	return block->sampled ? end_region(memory, block, died) : NULL;
}

struct error *memory_retire(struct memory *memory, const struct block *block, uint64_t died)
{
	return retire(memory, block, died);
}

/* Moves a block from the nursery to the table. */
static struct error *promote(struct memory *memory, struct block *young)
{
	struct block gone;
	TRY(memory_end_overlapped(memory, young));
	TRY_ALLOC(block_table_add(&memory->blocks, young, &gone));
	uint64_t born = TAKE_OR(young->born, 0);
	return gone.born ? retire(memory, &gone, born) : NULL;
}

struct error *memory_settle(struct memory_context *context)
{
	for (struct block *young; (young = nursery_pop(&context->nursery));)
		TRY(promote(context->nursery.owner, young));
	return NULL;
}

struct error *memory_settle_at(struct memory_context *context, uint64_t address)
{
	/* A search is far cheaper than moving them all, unless samples come faster than blocks. */
	struct nursery *nursery = &context->nursery;
	if (TAKE_OR(nursery->arrivals, 0) < nursery->used_count / SLOTS_PER_ARRIVAL + 1)
		return memory_settle(context);
	/* One that lies elsewhere in the block that the table has there disproves it. */
	if (!nursery->used_count)
		return NULL;
	struct block old = block_table_find(&nursery->owner->blocks, address, UINT64_MAX);
	for (size_t i = 0; i < nursery->used_count; i++) {
		struct block *young = &nursery->slots[nursery->used[i]];
		if ((block_holds(young, address) || block_holds(&old, young->start)) && young->born)
			TRY(promote(nursery->owner, young));
	}
	return NULL;
}

static ALWAYS_INLINE struct error *free_block(struct memory *memory, uint64_t start,
					      uint64_t born_by, uint64_t now)
{
	struct block old, *gone = nursery_slot(&memory->context->nursery, start);
	if (gone->start != start || !gone->born || gone->born > born_by) {
		gone = &old;
		TRY_ALLOC(block_table_remove(&memory->blocks, start, born_by, gone));
		if (!gone->born)
			return NULL;
	}
	if (memory->ranges.was_used)
		TRY(memory_end_ranges(memory, start, start + gone->size, true, born_by, now));
	TRY(retire(memory, gone, now));
	gone->born = 0;
	return NULL;
}

static ALWAYS_INLINE struct error *add_block(struct memory *memory, uint64_t start, uint64_t size,
					     uint64_t stack, uint64_t now)
{
	struct allocation_site *site = sites_find(memory->context->sites, stack);
	if (site)
		site_count(site, size);
	struct nursery *nursery = &memory->context->nursery;
	struct block *slot = nursery_slot(nursery, start);
	if (slot->born)
		TRY(promote(memory, slot));
	block_set(slot, start, size, now, site);
	nursery_note(nursery, slot);
	return NULL;
}

static struct error *prepare_block(struct memory *memory, const struct heap_event *event)
{
	struct prepared_block prepared = { { event->address, event->time, NULL, event->size },
					   event->stack,
					   event->owner->tid };
	TRY_ALLOC(memory->prepared.count == PREPARED_LIMIT ||
		  vec_push(&memory->prepared, prepared));
	return NULL;
}

/* The region that a sample gave the block while it was being prepared, or 0. */
static uint32_t take_prepared(struct memory *memory, const struct heap_event *event)
{
	VEC_FOREACH(prepared, &memory->prepared)
		if (prepared->tid == event->owner->tid && prepared->block.start == event->address) {
			uint32_t region_id = prepared->region_id;
			*prepared = memory->prepared.items[--memory->prepared.count];
			return region_id;
		}
	return 0;
}

static struct error *replace_block(struct memory *memory, const struct heap_event *event)
{
	/* Another thread may have got the old address meanwhile. */
	if (event->old_address)
		TRY(free_block(memory, event->old_address, event->entered, event->time));
	if (!event->address)
		return NULL;
	TRY(add_block(memory, event->address, event->size, event->stack, event->time));
	uint32_t region_id = take_prepared(memory, event);
	if (!region_id)
		return NULL;
	TRY(memory_settle(memory->context));
	struct block block = block_table_find(&memory->blocks, event->address, event->time);
	if (block.born) {
		struct sampled_block *sampled =
			memory_mark_sampled(memory, &memory->blocks, &block);
		TRY_ALLOC(sampled);
		sampled->region_id = region_id;
	}
	return NULL;
}

static struct error *apply_rare(struct memory *memory, const struct heap_event *event)
{
	switch (event->kind) {
	case EVENT_PREPARE:
		return prepare_block(memory, event);
	case EVENT_REPLACE:
		return replace_block(memory, event);
	default:
		return memory_apply_to_spans(memory, event);
	}
}

/* Starts to fetch what the next frees will need. Returns how many words that has looked at. */
static size_t prefetch_frees(const struct memory *memory, struct event_run run)
{
	uint64_t starts[SMALL_PREFETCH_LIMIT];
	size_t count = 0, words = heap_event_peek_frees(&run, starts, COUNT_OF(starts), &count);
	small_blocks_prefetch(&memory->blocks.small, starts, count);
	return words;
}

struct error *memory_apply(struct memory *memory, struct event_run *run, struct heap_event *event,
			   bool *pending)
{
	struct nursery *nursery = &memory->context->nursery;
	if (nursery->owner != memory) {
		TRY(memory_settle(memory->context));
		nursery->owner = memory;
		nursery->turn++;
	}
	memory->changed = true;
	struct event_run rest = *run; /* a copy can stay in registers */
	/* When fewer words than these are left, it is time to look ahead again. */
	size_t unseen = memory->blocks.small_count > CACHED_BLOCKS ? SIZE_MAX : 0;
	do {
		if (rest.left < unseen)
			unseen = rest.left - prefetch_frees(memory, rest);
		/*
		 * Volatile, or gcc loads it together with the next member, and that wide load
		 * has to wait until both were stored.
		 */
		uint64_t address = *(volatile uint64_t *)&event->address;
		if (event->kind == EVENT_FREE)
			TRY(free_block(memory, address, event->time, event->time));
		else if (event->kind == EVENT_ALLOCATE)
			TRY(add_block(memory, address, event->size, event->stack, event->time));
		else
			TRY(apply_rare(memory, event));
	} while ((*pending = heap_event_next(&rest, event)) && heap_event_is_of_blocks(event));
	*run = rest;
	return NULL;
}

static bool discount_block(void *memory, const struct block *block)
{
	memory_discount(memory, block, block->size);
	return true;
}

struct error *memory_end(struct memory *memory, uint64_t died)
{
	TRY(memory_settle(memory->context));
	memory->context->nursery.owner = NULL; /* another process may get this one's address */
	if (memory->died)
		return NULL;
	memory->died = MAX(died, 1);
	struct block_search own = { 0, UINT64_MAX, true, discount_block, memory };
	block_table_search(&memory->blocks, 0, &own);
	block_table_search(&memory->mappings, 0, &own);
	block_table_search(&memory->ranges, 0, &own);
	struct memory_context *context = memory->context;
	uint64_t died_ns = ticks_to_ns(&context->ticks, died);
	MAP_FOREACH(struct sampled_block, sampled, &memory->regions)
		TRY(catalog_end_region(context->catalog, sampled->region_id, died_ns));
	return NULL;
}
