/* The part of memory.h that keeps mappings and named ranges. */
#include "collector/heap/memory_parts.h"

static struct error *add_span(struct memory *memory, struct block_table *table,
			      const struct block *span, uint64_t now)
{
	struct block gone;
	TRY_ALLOC(block_table_add(table, span, &gone));
	return gone.born ? memory_retire(memory, &gone, now) : NULL;
}

struct error *memory_end_ranges(struct memory *memory, uint64_t start, uint64_t end,
				bool only_within, uint64_t born_by, uint64_t now)
{
	AUTO_VEC block_list ranges = { 0 };
	TRY_ALLOC(block_table_list(&memory->ranges, 0, start, end, &ranges));
	VEC_FOREACH(range, &ranges) {
		bool within = range->start >= start && range->start + range->size <= end;
		if (range->born > born_by || (only_within && !within))
			continue;
		TRY_ALLOC(block_table_remove_block(&memory->ranges, range));
		TRY(memory_retire(memory, range, now));
	}
	return NULL;
}

static struct block span_of(const struct heap_event *event, struct allocation_site *site)
{
	site_count(site, event->size);
	return (struct block){ event->address, event->time, site, event->size };
}

/* What is left of a mapping goes on as one of its own. */
static struct error *keep_piece(struct memory *memory, const struct block *mapping, uint64_t start,
				uint64_t end, uint64_t now)
{
	if (start >= end)
		return NULL;
	struct block piece = { start, mapping->born, mapping->site, end - start };
	memory_discount(memory, &piece, -(end - start));
	return add_span(memory, &memory->mappings, &piece, now);
}

struct error *memory_unmap(struct memory *memory, uint64_t start, uint64_t size, uint64_t born_by,
			   uint64_t now)
{
	TRY(memory_end_blocks(memory, start, size, born_by, now));
	AUTO_VEC block_list mappings = { 0 };
	TRY_ALLOC(block_table_list(&memory->mappings, 0, start, start + size, &mappings));
	VEC_FOREACH(mapping, &mappings) {
		if (mapping->born > born_by)
			continue;
		TRY_ALLOC(block_table_remove_block(&memory->mappings, mapping));
		TRY(memory_retire(memory, mapping, now));
		TRY(keep_piece(memory, mapping, mapping->start, start, now));
		TRY(keep_piece(memory, mapping, start + size, mapping->start + mapping->size, now));
	}
	return memory_end_ranges(memory, start, start + size, false, born_by, now);
}

/* Replaces whatever was there. Without a site, the address spaces will name it. */
static struct error *map(struct memory *memory, const struct heap_event *event,
			 struct allocation_site *site)
{
	TRY(memory_unmap(memory, event->address, event->size, event->time, event->time));
	if (!site || !event->size)
		return NULL;
	struct block mapping = span_of(event, site);
	return add_span(memory, &memory->mappings, &mapping, event->time);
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
	struct block old = block_table_find(&memory->mappings, event->old_address, event->entered);
	bool is_private = old.born && !old.site->shared_base;
	TRY(memory_unmap(memory, event->old_address, event->old_size, event->entered, event->time));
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
	TRY(memory_end_ranges(memory, event->address, event->address + event->size, true,
			      event->time, event->time));
	struct block range = span_of(event, site);
	return add_span(memory, &memory->ranges, &range, event->time);
}

struct error *memory_apply_to_spans(struct memory *memory, const struct heap_event *event)
{
	switch (event->kind) {
	case EVENT_MAP:
		return map_new(memory, event);
	case EVENT_UNMAP:
		return memory_unmap(memory, event->address, event->size, event->time, event->time);
	case EVENT_REMAP:
		return remap(memory, event);
	case EVENT_NAME:
		return name_range(memory, event);
	case EVENT_FORGET:
		return memory_end_ranges(memory, event->address, event->address + event->size, true,
					 event->time, event->time);
	default:
		return NULL;
	}
}
