/* The part of memory.h that answers for samples. */
#include "collector/heap/memory_parts.h"

/* A block that held the address at the time: one in a table, or one that has ended since. */
struct holder {
	struct block *block; /* NULL: none */
	struct ended_block *ended;
};

struct block_question {
	struct memory *memory;
	uint64_t address, time;
	bool is_late;
};

static bool is_younger(struct holder a, struct holder b)
{
	return a.block && (!b.block || a.block->born > b.block->born);
}

/* On a tie, which a partly unmapped mapping has with its pieces, the ended one was the true one. */
static struct holder or_ended(const struct block_question *question, enum history_kind kind,
			      struct holder holder)
{
	struct memory *memory = question->memory;
	struct ended_block *ended =
		question->is_late ? history_find(&memory->context->histories[kind], memory->number,
						 question->address, question->time)
				  : NULL;
	struct holder other = { ended ? &ended->block : NULL, ended };
	return is_younger(holder, other) ? holder : other;
}

static struct holder find_live(const struct block_question *question,
			       const struct block_table *table)
{
	return (struct holder){ block_table_find(table, question->address, question->time) };
}

static bool remembers(const struct block_question *question, enum history_kind kind)
{
	return question->time >= question->memory->context->histories[kind].forgotten_until;
}

/* The youngest holder, unless it may have ended unseen or a younger one may be forgotten. */
static struct holder find_holder(const struct block_question *question)
{
	const struct memory *memory = question->memory;
	const struct inbox *inbox = memory->context->inbox;
	const struct holder none = { 0 };
	struct holder range =
		or_ended(question, HISTORY_RANGES, find_live(question, memory->ranges));
	struct holder mapping =
		or_ended(question, HISTORY_MAPPINGS, find_live(question, memory->mappings));
	struct holder block = or_ended(
		question, HISTORY_SMALL_BLOCKS,
		or_ended(question, HISTORY_LARGE_BLOCKS, find_live(question, memory->blocks)));

	if (memory->ranges && !remembers(question, HISTORY_RANGES))
		return none;
	struct holder inner = is_younger(block, mapping) ? block : mapping;
	bool is_block = inner.block && inner.block == block.block;
	if (is_block && inbox_doubts_block(inbox, block.block->start, block.block->born))
		return none;
	if (is_younger(range, inner))
		return inbox_doubts_span(inbox, range.block->born) ? none : range;
	if (!inner.block || is_block)
		return inner;
	/* In an arena, this may be a block whose allocation was dropped. */
	if (site_is_arena(mapping.block->site) && inbox_totals(inbox).dropped)
		return none;
	bool is_sure = !inbox_doubts_span(inbox, mapping.block->born) &&
		       remembers(question, HISTORY_SMALL_BLOCKS) &&
		       remembers(question, HISTORY_LARGE_BLOCKS);
	return is_sure ? mapping : none;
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

static struct error *place_live(struct memory *memory, struct block *block, uint32_t space_id,
				struct placement *placement)
{
	struct sampled_block *sampled = memory_mark_sampled(memory, block);
	TRY_ALLOC(sampled);
	return place(memory, block, memory->died, space_id, &sampled->region_id, placement);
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
	struct block_question question = { memory, query->addr, time,
					   time < memory->context->applied_until };
	memory->context->samples_come_late |= question.is_late;
	struct holder holder = find_holder(&question);
	if (!holder.block || !holder.block->site)
		return NULL;
	memory->context->queries_in_mappings += site_is_private_mapping(holder.block->site);
	if (holder.ended)
		return place(memory, holder.block, holder.ended->died, query->space_id,
			     &holder.ended->region_id, placement);
	return place_live(memory, holder.block, query->space_id, placement);
}
