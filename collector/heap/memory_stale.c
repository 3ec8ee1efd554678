/*
 * The part of memory.h that ends what was released behind the tracker's back, as by a raw system
 * call. Any sign that the addresses have a new use will do.
 */
#include "base/number.h"
#include "collector/heap/memory_parts.h"

enum {
	NEIGHBOURHOOD_BYTES = 4096, /* the next small block is likely to lie in the same one */
};

/* For a block in the table that was released unseen. */
static struct error *end_stale(struct memory *memory, const struct block *block, uint64_t born_by,
			       uint64_t now)
{
	TRY_ALLOC(block_table_remove_block(&memory->blocks, block));
	TRY(memory_end_ranges(memory, block->start, block->start + block->size, true, born_by,
			      now));
	return memory_retire(memory, block, now);
}

struct error *memory_end_blocks(struct memory *memory, uint64_t start, uint64_t size,
				uint64_t born_by, uint64_t now)
{
	AUTO_VEC block_list blocks = { 0 };
	TRY(memory_settle(memory->context));
	TRY_ALLOC(block_table_list_large(memory->blocks, start, start + size, &blocks));
	VEC_FOREACH(block, &blocks)
		if (block->born <= born_by)
			TRY(end_stale(memory, block, born_by, now));
	return NULL;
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
struct error *memory_end_overlapped(struct memory *memory, const struct block *young)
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
	return memory_unmap(memory, renewal->start, renewal->size, born_by, now);
}
