#include "collector/heap/memory.h"

#include "base/number.h"

/* For the path that every allocation takes. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

enum {
	LARGE_BLOCK_BYTES = 4096,
	NEIGHBOURHOOD_BYTES = 4096, /* the next small block is likely to lie in the same one */
	LOOKAHEAD_WORDS = 12,
	SLOTS_PER_ARRIVAL = 8, /* that a search of the nursery may look at */
	PREPARED_LIMIT = 1024, /* threads that are inside a slow allocation at one moment */
};

void memory_init(struct memory *memory, struct memory_context *context, const struct memory *parent,
		 uint64_t born)
{
	*memory = (struct memory){ context, ++context->last_number, born,
				   .regions = MAP_OF(struct sampled_block, key) };
	if (parent) {
		memory->blocks = block_table_share(parent->blocks);
		memory->mappings = block_table_share(parent->mappings);
		memory->ranges = block_table_share(parent->ranges);
	}
}

void memory_clear(struct memory *memory)
{
	block_table_release(TAKE(memory->blocks));
	block_table_release(TAKE(memory->mappings));
	block_table_release(TAKE(memory->ranges));
	vec_free(&memory->prepared);
	map_clear(&memory->regions);
}

/* An inherited block counts as live once, in the process that allocated it. */
static inline void discount(const struct memory *memory, const struct block *block, uint64_t bytes)
{
	if (block->site && block->born >= memory->born)
		block->site->live_bytes -= bytes;
}

static struct block_key key_of(const struct block *block)
{
	return (struct block_key){ block->start, block->size, block->born };
}

struct sampled_block *memory_mark_sampled(struct memory *memory, struct block *block)
{
	struct block_key key = key_of(block);
	block->sampled = true;
	return map_insert(&memory->regions, &key, NULL);
}

static struct error *end_region(struct memory *memory, const struct block *block, uint64_t died,
				uint32_t *region_id)
{
	struct block_key key = key_of(block);
	struct sampled_block *sampled = map_find(&memory->regions, &key);
	if (!sampled)
		return NULL;
	*region_id = sampled->region_id;
	map_remove(&memory->regions, sampled);
	struct memory_context *context = memory->context;
	return catalog_end_region(context->catalog, *region_id, ticks_to_ns(&context->ticks, died));
}

/* For a block that has been taken out of its table. */
static ALWAYS_INLINE struct error *retire(struct memory *memory, enum history_kind kind,
					  const struct block *block, uint64_t died)
{
	uint32_t region_id = 0;
	if (block->sampled)
		TRY(end_region(memory, block, died, &region_id));
	discount(memory, block, block->size);
	struct history *history = &memory->context->histories[kind];
	if (kind != HISTORY_SMALL_BLOCKS || memory->context->samples_come_late)
		history_add(history, memory->number, block, died, region_id);
	else
		history_forget(history, died);
	return NULL;
}

static inline enum history_kind history_of_block(const struct block *block)
{
	return block->size < LARGE_BLOCK_BYTES ? HISTORY_SMALL_BLOCKS : HISTORY_LARGE_BLOCKS;
}

static struct error *add_span(struct memory *memory, enum history_kind kind,
			      const struct block *span, uint64_t now)
{
	struct block gone;
	TRY_ALLOC(block_table_add(kind == HISTORY_RANGES ? &memory->ranges : &memory->mappings,
				  span->start, span->size, span->born, span->site, &gone));
	return gone.born ? retire(memory, kind, &gone, now) : NULL;
}

/* Ends the ranges that were named by `born_by` and lie within [start, end), or just touch it. */
static struct error *end_ranges(struct memory *memory, uint64_t start, uint64_t end,
				bool only_within, uint64_t born_by, uint64_t now)
{
	AUTO_VEC block_list ranges = { 0 };
	TRY_ALLOC(block_table_list(memory->ranges, start, end, &ranges));
	VEC_FOREACH(range, &ranges) {
		bool within = range->start >= start && range->start + range->size <= end;
		if (range->born > born_by || (only_within && !within))
			continue;
		TRY_ALLOC(block_table_remove_block(&memory->ranges, range));
		TRY(retire(memory, HISTORY_RANGES, range, now));
	}
	return NULL;
}

/* For a block in the table that was released unseen. */
static struct error *end_stale(struct memory *memory, const struct block *block, uint64_t born_by,
			       uint64_t now)
{
	TRY_ALLOC(block_table_remove_block(&memory->blocks, block));
	TRY(end_ranges(memory, block->start, block->start + block->size, true, born_by, now));
	return retire(memory, history_of_block(block), block, now);
}

/* An allocator may build its operator new, or its aligned blocks, on its own malloc. */
static bool may_nest(const struct block *inner, const struct block *outer)
{
	enum allocator allocator = site_allocator(inner->site);
	return block_holds(outer, inner->start) &&
	       inner->start + inner->size <= outer->start + outer->size &&
	       (allocator == ALLOCATOR_ALIGNED || allocator == ALLOCATOR_NEW || !inner->site) &&
	       allocator != site_allocator(outer->site);
}

/*
 * No allocator hands out memory twice, so the older blocks under a new one are gone. Small ones are
 * not sought, as that would double the cost: the new one hides most of what it overlaps.
 */
static struct error *end_overlapped(struct memory *memory, const struct block *young)
{
	struct address_span *clear = &memory->without_large_blocks;
	uint64_t end = young->start + young->size;
	if (block_level(young->size))
		*clear = (struct address_span){ 0 };
	else if (young->start >= clear->start && end <= clear->end)
		return NULL;
	struct address_span near = { align_down(young->start, NEIGHBOURHOOD_BYTES),
				     align_up(end, NEIGHBOURHOOD_BYTES) };
	AUTO_VEC block_list large = { 0 };
	TRY_ALLOC(block_table_list_large(memory->blocks, near.start, near.end, &large));
	if (!large.count && !block_level(young->size))
		*clear = near;
	VEC_FOREACH(old, &large)
		if (old->born < young->born && old->start < end &&
		    young->start < old->start + old->size && !may_nest(young, old))
			TRY(end_stale(memory, old, young->born, young->born));
	return NULL;
}

/* Moves a block from the nursery to the table. */
static struct error *promote(struct memory *memory, struct block *young)
{
	struct block gone;
	TRY(end_overlapped(memory, young));
	uint64_t born = TAKE_OR(young->born, 0);
	TRY_ALLOC(block_table_add(&memory->blocks, young->start, young->size, born, young->site,
				  &gone));
	return gone.born ? retire(memory, history_of_block(&gone), &gone, born) : NULL;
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
	const struct block *found =
		nursery->used_count ? block_table_find(nursery->owner->blocks, address, UINT64_MAX)
				    : NULL;
	struct block old = found ? *found : (struct block){ 0 };
	for (size_t i = 0; i < nursery->used_count; i++) {
		struct block *young = &nursery->slots[nursery->used[i]];
		if ((block_holds(young, address) | block_holds(&old, young->start)) && young->born)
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
	if (memory->ranges)
		TRY(end_ranges(memory, start, start + gone->size, true, born_by, now));
	TRY(retire(memory, history_of_block(gone), gone, now));
	gone->born = 0;
	return NULL;
}

static struct block span_of(const struct heap_event *event, struct allocation_site *site)
{
	site_count(site, event->size);
	return (struct block){ event->address, event->time, site, event->size };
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
	struct block *block = block_table_find(memory->blocks, event->address, event->time);
	if (block) {
		struct sampled_block *sampled = memory_mark_sampled(memory, block);
		TRY_ALLOC(sampled);
		sampled->region_id = region_id;
	}
	return NULL;
}

/* What is left of a mapping goes on as one of its own. */
static struct error *keep_piece(struct memory *memory, const struct block *mapping, uint64_t start,
				uint64_t end, uint64_t now)
{
	if (start >= end)
		return NULL;
	struct block piece = { start, mapping->born, mapping->site, end - start };
	discount(memory, &piece, -(end - start));
	return add_span(memory, HISTORY_MAPPINGS, &piece, now);
}

static struct error *unmap(struct memory *memory, uint64_t start, uint64_t size, uint64_t born_by,
			   uint64_t now)
{
	AUTO_VEC block_list blocks = { 0 };
	TRY(memory_settle(memory->context));
	TRY_ALLOC(block_table_list_large(memory->blocks, start, start + size, &blocks));
	VEC_FOREACH(block, &blocks)
		if (block->born <= born_by)
			TRY(end_stale(memory, block, born_by, now));
	AUTO_VEC block_list mappings = { 0 };
	TRY_ALLOC(block_table_list(memory->mappings, start, start + size, &mappings));
	VEC_FOREACH(mapping, &mappings) {
		if (mapping->born > born_by)
			continue;
		TRY_ALLOC(block_table_remove_block(&memory->mappings, mapping));
		TRY(retire(memory, HISTORY_MAPPINGS, mapping, now));
		TRY(keep_piece(memory, mapping, mapping->start, start, now));
		TRY(keep_piece(memory, mapping, start + size, mapping->start + mapping->size, now));
	}
	return end_ranges(memory, start, start + size, false, born_by, now);
}

/*
 * Anonymous memory is reported together with the neighbours that it merged with, which live on. It
 * only disproves a block or mapping that all of it lies in.
 */
static bool disproves_holder(const struct memory *memory, const struct heap_renewal *renewal,
			     uint64_t born_by)
{
	uint64_t page = (uint64_t)getpagesize(), middle = renewal->start + renewal->size / 2;
	const struct block *holder = block_table_find(memory->blocks, middle, born_by)
					     ?: block_table_find(memory->mappings, middle, born_by);
	/* realloc moves memory without a record, so the guess may have taken it for new. */
	return holder && align_down(holder->start, page) <= renewal->start &&
	       renewal->start + renewal->size <= align_up(holder->start + holder->size, page) &&
	       !(renewal->is_guess && site_allocator(holder->site) == ALLOCATOR_REALLOC);
}

struct error *memory_renew(struct memory *memory, const struct heap_renewal *renewal,
			   uint64_t born_by, uint64_t now)
{
	/* The allocation that this thread is in will tell exactly what is new. */
	VEC_FOREACH(prepared, &memory->prepared)
		if (prepared->tid == renewal->tid)
			return NULL;
	TRY(memory_settle(memory->context));
	if (renewal->start + renewal->size > EVENT_ADDRESS_LIMIT ||
	    renewal->size > EVENT_ADDRESS_LIMIT ||
	    (renewal->is_anonymous && !disproves_holder(memory, renewal, born_by)))
		return NULL;
	return unmap(memory, renewal->start, renewal->size, born_by, now);
}

/* Replaces whatever was there. Without a site, the address spaces will name it. */
static struct error *map(struct memory *memory, const struct heap_event *event,
			 struct allocation_site *site)
{
	TRY(unmap(memory, event->address, event->size, event->time, event->time));
	if (!site || !event->size)
		return NULL;
	struct block mapping = span_of(event, site);
	return add_span(memory, HISTORY_MAPPINGS, &mapping, event->time);
}

static struct error *map_new(struct memory *memory, const struct heap_event *event)
{
	struct allocation_sites *sites = memory->context->sites;
	struct allocation_site *site = sites_find(sites, event->stack);
	if (event->variant == MAPPED_SHARED)
		TRY(sites_share(sites, event->address, &site));
	return map(memory, event, site);
}

static struct error *remap(struct memory *memory, const struct heap_event *event)
{
	const struct block *old =
		block_table_find(memory->mappings, event->old_address, event->entered);
	bool is_private = old && !old->site->shared_base;
	TRY(unmap(memory, event->old_address, event->old_size, event->entered, event->time));
	return map(memory, event,
		   is_private ? sites_find(memory->context->sites, event->stack) : NULL);
}

static struct error *name_range(struct memory *memory, const struct heap_event *event)
{
	struct allocation_site *site;
	TRY(sites_name(memory->context->sites, event, &site));
	if (!site || !event->size)
		return NULL;
	/* Those that it hides would otherwise pile up in a pool that is named again and again. */
	TRY(end_ranges(memory, event->address, event->address + event->size, true, event->time,
		       event->time));
	struct block range = span_of(event, site);
	return add_span(memory, HISTORY_RANGES, &range, event->time);
}

static struct error *apply_rare(struct memory *memory, const struct heap_event *event)
{
	switch (event->kind) {
	case EVENT_PREPARE:
		return prepare_block(memory, event);
	case EVENT_REPLACE:
		return replace_block(memory, event);
	case EVENT_MAP:
		return map_new(memory, event);
	case EVENT_UNMAP:
		return unmap(memory, event->address, event->size, event->time, event->time);
	case EVENT_REMAP:
		return remap(memory, event);
	case EVENT_NAME:
		return name_range(memory, event);
	case EVENT_FORGET:
		return end_ranges(memory, event->address, event->address + event->size, true,
				  event->time, event->time);
	default:
		return NULL;
	}
}

struct error *memory_apply(struct memory *memory, struct event_run *run, struct heap_event *event,
			   bool *pending)
{
	struct nursery *nursery = &memory->context->nursery;
	if (nursery->owner != memory) {
		TRY(memory_settle(memory->context));
		nursery->owner = memory;
	}
	memory->changed = true;
	struct event_run rest = *run; /* a copy can stay in registers */
	bool is_large = block_table_is_large(memory->blocks);
	do {
		if (is_large)
			block_table_prefetch(
				memory->blocks, heap_event_address_ahead(&rest, LOOKAHEAD_WORDS),
				heap_event_address_ahead(&rest, 2 * (size_t)LOOKAHEAD_WORDS));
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

static void discount_block(void *memory, const struct block *block)
{
	discount(memory, block, block->size);
}

struct error *memory_end(struct memory *memory, uint64_t died)
{
	TRY(memory_settle(memory->context));
	if (memory->died)
		return NULL;
	memory->died = MAX(died, 1);
	if (memory->changed) {
		block_table_visit(memory->blocks, discount_block, memory);
		block_table_visit(memory->mappings, discount_block, memory);
		block_table_visit(memory->ranges, discount_block, memory);
	}
	struct memory_context *context = memory->context;
	uint64_t died_ns = ticks_to_ns(&context->ticks, died);
	MAP_FOREACH(struct sampled_block, sampled, &memory->regions)
		TRY(catalog_end_region(context->catalog, sampled->region_id, died_ns));
	return NULL;
}
