#include "collector/heap/memory.h"

#include "base/number.h"
#include "collector/heap/memory_parts.h"

void memory_init(struct memory *memory, struct memory_context *context, struct memory *parent,
		 uint64_t born)
{
	*memory = (struct memory){ context, born, .regions = MAP_OF(struct sampled_block, key) };
	memory->blocks = memory->mappings = memory->ranges = block_table_empty(&context->pool);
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

struct error *memory_end_region(struct memory *memory, const struct block *block, uint64_t died)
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
