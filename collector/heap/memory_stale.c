/*
 * The part of memory.h that ends what was released behind the tracker's back, as by a raw system
 * call. Any sign that the addresses have a new use will do.
 */
#include "base/number.h"
#include "collector/heap/memory_parts.h"

enum {
	CLEARING_BYTES = 1 << BLOCK_CELL_BITS, /* the blocks that start within so many share one */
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
	TRY_ALLOC(block_table_list(&memory->blocks, 1, start, start + size, &blocks));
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

static struct clearing *clearing_at(struct memory_context *context, uint64_t address)
{
	return &context->clearings[address / CLEARING_BYTES % CLEARINGS];
}

/* Those that a new large block may reach into. A clearing can be twice CLEARING_BYTES long. */
static void forget_clearings(struct memory_context *context, const struct block *large)
{
	for (uint64_t i = 0; i < MIN(large->size / CLEARING_BYTES + 3, CLEARINGS); i++)
		clearing_at(context, large->start + (i - 1) * CLEARING_BYTES)->end = 0;
}

struct overlap_search {
	const struct block *young;
	struct clearing around; /* shrinks until it touches no large block */
	block_list stale;
};

static bool note_neighbour(void *context, const struct block *old)
{
	struct overlap_search *search = context;
	const struct block *young = search->young;
	uint64_t old_end = old->start + old->size;
	if (old_end <= young->start) {
		search->around.start = MAX(search->around.start, old_end);
		return true;
	}
	search->around.end = MIN(search->around.end, old->start);
	return old->start >= young->start + young->size || old->born >= young->born ||
	       may_nest(young, old) || vec_push(&search->stale, *old);
}

static struct error *seek_overlapped(struct memory *memory, const struct block *young)
{
	struct memory_context *context = memory->context;
	bool is_large = block_level(young->size);
	uint64_t start = is_large ? young->start : align_down(young->start, CLEARING_BYTES);
	uint64_t end = start + (is_large ? young->size : 2 * (uint64_t)CLEARING_BYTES);
	struct overlap_search search = { young, { start, end, context->nursery.turn } };
	bool is_complete = block_table_search(
		&memory->blocks, 1,
		&(struct block_search){ start, end, false, note_neighbour, &search });
	AUTO_VEC block_list stale = search.stale;
	TRY_ALLOC(is_complete);
	if (is_large)
		forget_clearings(context, young);
	else
		*clearing_at(context, start) = search.around;
	VEC_FOREACH(old, &stale)
		TRY(end_stale(memory, old, young->born, young->born));
	return NULL;
}

/*
 * No allocator hands out memory twice, so the older blocks under a new one are gone. Small ones are
 * not sought, as that would double the cost: the new one hides most of what it overlaps. A search
 * leaves a clearing, which spares the small block's neighbours theirs.
 */
struct error *memory_end_overlapped(struct memory *memory, const struct block *young)
{
	const struct clearing *clearing = clearing_at(memory->context, young->start);
	bool is_clear = !block_level(young->size) && young->start >= clearing->start &&
			young->start + young->size <= clearing->end &&
			clearing->turn == memory->context->nursery.turn;
	return is_clear ? NULL : seek_overlapped(memory, young);
}

/*
 * Anonymous memory is reported together with the neighbours that it merged with, which live on. It
 * only disproves a block or mapping that all of it lies in.
 */
static bool disproves_holder(const struct memory *memory, const struct heap_renewal *renewal,
			     uint64_t born_by)
{
	uint64_t page = (uint64_t)getpagesize(), middle = renewal->start + renewal->size / 2;
	struct block holder = block_table_find(&memory->blocks, middle, born_by);
	if (!holder.born)
		holder = block_table_find(&memory->mappings, middle, born_by);
	/* realloc moves memory without a record, so the guess may have taken it for new. */
	return holder.born && align_down(holder.start, page) <= renewal->start &&
	       renewal->start + renewal->size <= align_up(holder.start + holder.size, page) &&
	       !(renewal->is_guess && site_allocator(holder.site) == ALLOCATOR_REALLOC);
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
