/* The part of memory.h that applies allocations and frees, by way of the nursery. */
#include "collector/heap/memory_parts.h"

#include "base/attributes.h"

enum {
	CACHED_BLOCKS = 1 << 16,  /* a table of more has outgrown the CPU's nearer caches */
	SLOTS_PER_ARRIVAL = 8,	  /* that a search of the nursery may look at */
	EVICTIONS_PER_LOOK = 256, /* at whether the heap is growing */
	PREFETCHED_WORDS = 64,	  /* how far ahead events are fetched */
	PREPARED_LIMIT = 1024,	  /* threads that are inside a slow allocation at one moment */
};

/* Moves a block from the nursery to the table. */
static struct error *promote(struct memory *memory, struct block *young)
{
	struct block gone;
	TRY(memory_end_overlapped(memory, young));
	TRY_ALLOC(block_table_add(&memory->blocks, young, &gone));
	uint64_t born = TAKE_OR(young->born, 0);
	return gone.born ? memory_retire(memory, &gone, born) : NULL;
}

struct error *memory_settle(struct memory_context *context)
{
	for (struct block *young; (young = nursery_pop(&context->nursery));)
		TRY(promote(context->nursery.owner, young));
	context->nursery.evictions = 0;
	return NULL;
}

struct error *memory_settle_at(struct memory_context *context, uint64_t address)
{
	/* A search is far cheaper than moving them all, unless samples come faster than blocks. */
	struct nursery *nursery = &context->nursery;
	if (TAKE_OR(nursery->arrivals, 0) < nursery->used_count / SLOTS_PER_ARRIVAL + 1)
		return memory_settle(context);
	if (!nursery->used_count)
		return NULL;
	/* One that lies elsewhere in the block that the table has there disproves it. */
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
	struct block old, *gone = nursery_find(&memory->context->nursery, start);
	if (!gone || gone->born > born_by) {
		gone = &old;
		TRY_ALLOC(block_table_remove(&memory->blocks, start, born_by, gone));
		if (!gone->born)
			return NULL;
	}
	if (memory->ranges.was_used)
		TRY(memory_end_ranges(memory, start, start + gone->size, true, born_by, now));
	TRY(memory_retire(memory, gone, now));
	gone->born = 0;
	return NULL;
}

/*
 * While the heap grows, the rest of the nursery will follow. It is cheaper to move it all at once,
 * as that takes neighbours in a row.
 */
static struct error *evict(struct memory *memory, struct block *young)
{
	struct nursery *nursery = &memory->context->nursery;
	size_t count = memory->blocks.small_count;
	if (nursery->evictions++ % EVICTIONS_PER_LOOK)
		return promote(memory, young);
	bool is_growing =
		nursery->evictions > 1 && count > nursery->table_count + EVICTIONS_PER_LOOK / 2;
	nursery->table_count = count;
	return is_growing ? memory_settle(memory->context) : promote(memory, young);
}

static ALWAYS_INLINE struct error *add_block(struct memory *memory, uint64_t start, uint64_t size,
					     struct allocation_site *site, uint64_t now)
{
	if (site)
		site_count(site, size);
	struct nursery *nursery = &memory->context->nursery;
	size_t index = nursery_index(start);
	struct block *slot = &nursery->slots[index];
	if (slot->born)
		TRY(evict(memory, slot));
	block_set(slot, start, size, now, site);
	nursery_note(nursery, index);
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
	TRY(add_block(memory, event->address, event->size,
		      sites_find(memory->context->sites, event->stack), event->time));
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

/* Starts to fetch what the next frees will need. Returns how many words of the run lie beyond. */
static size_t prefetch_frees(const struct memory *memory, struct event_run run)
{
	uint64_t starts[SMALL_PREFETCH_LIMIT];
	size_t count = 0;
	for (struct quick_event event;
	     count < COUNT_OF(starts) && heap_event_next_quick(&run, &event);
	     count += event.is_free)
		starts[count] = event.address;
	small_blocks_prefetch(&memory->blocks.small, starts, count);
	return run.left;
}

/* Goes on through the run for as long as it holds plain allocations and frees. */
static struct error *apply_quick(struct memory *memory, struct event_run *run)
{
	struct event_run rest = { run->words, run->left, run->until }; /* this stays in registers */
	size_t unseen =
		memory->blocks.small_count > CACHED_BLOCKS ? prefetch_frees(memory, *run) : 0;
	struct allocation_site *site = NULL;
	uint64_t stack = 0;
	for (struct quick_event event; heap_event_next_quick(&rest, &event);) {
		/* The program's CPU wrote these, so ours has none of them in its cache. */
		__builtin_prefetch((const void *)((uintptr_t)rest.words +
						  PREFETCHED_WORDS * sizeof(*rest.words)));
		if (rest.left < unseen)
			unseen = prefetch_frees(
				memory, (struct event_run){ rest.words, rest.left, rest.until });
		if (event.is_free) {
			TRY(free_block(memory, event.address, event.time, event.time));
			continue;
		}
		if (event.stack != stack) {
			stack = event.stack;
			site = sites_find(memory->context->sites, stack);
		}
		TRY(add_block(memory, event.address, event.size, site, event.time));
	}
	run->words = rest.words;
	run->left = rest.left;
	run->events += rest.events;
	return NULL;
}

static struct error *apply_one(struct memory *memory, const struct heap_event *event)
{
	switch (event->kind) {
	case EVENT_ALLOCATE:
		return add_block(memory, event->address, event->size,
				 sites_find(memory->context->sites, event->stack), event->time);
	case EVENT_FREE:
		return free_block(memory, event->address, event->time, event->time);
	case EVENT_PREPARE:
		return prepare_block(memory, event);
	case EVENT_REPLACE:
		return replace_block(memory, event);
	default:
		return memory_apply_to_spans(memory, event);
	}
}

struct error *memory_apply(struct memory *memory, const struct heap_event *event,
			   struct event_run *run)
{
	struct nursery *nursery = &memory->context->nursery;
	if (nursery->owner != memory) {
		TRY(memory_settle(memory->context));
		nursery->owner = memory;
		nursery->turn++;
	}
	memory->changed = true;
	TRY(apply_one(memory, event));
	return apply_quick(memory, run);
}
