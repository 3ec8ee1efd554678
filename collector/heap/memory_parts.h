/* What the files that implement memory.h share. Each call spares what is younger than `born_by`. */
#pragma once

#include "collector/heap/memory.h"

struct sampled_block {
	struct block_key {
		uint64_t start, size, born;
	} key;
	uint32_t region_id;
};

/* For a block in that table. NULL when memory ran out. */
struct sampled_block *memory_mark_sampled(struct memory *memory, struct block_table *table,
					  const struct block *block);
/* For one that was marked so, and has been taken out of its table. */
MUST_CHECK struct error *memory_end_region(struct memory *memory, const struct block *block,
					   uint64_t died);

/* memory_spans.c */
MUST_CHECK struct error *memory_apply_to_spans(struct memory *memory,
					       const struct heap_event *event);
/* Ends the ranges that lie within [start, end), or just touch it. */
MUST_CHECK struct error *memory_end_ranges(struct memory *memory, uint64_t start, uint64_t end,
					   bool only_within, uint64_t born_by, uint64_t now);
/* Ends all that is there. What is left of a mapping lives on. */
MUST_CHECK struct error *memory_unmap(struct memory *memory, uint64_t start, uint64_t size,
				      uint64_t born_by, uint64_t now);

/* memory_stale.c: these end the blocks above level 0 that touch the range, or the young block. */
MUST_CHECK struct error *memory_end_blocks(struct memory *memory, uint64_t start, uint64_t size,
					   uint64_t born_by, uint64_t now);
MUST_CHECK struct error *memory_end_overlapped(struct memory *memory, const struct block *young);

/* An inherited block counts as live once, in the process that allocated it. */
static inline void memory_discount(const struct memory *memory, const struct block *block,
				   uint64_t bytes)
{
	if (block->site && block->born >= memory->born)
		block->site->live_bytes -= bytes;
}

/* For a block that has been taken out of its table. */
MUST_CHECK static inline struct error *memory_retire(struct memory *memory,
						     const struct block *block, uint64_t died)
{
	memory_discount(memory, block, block->size);
	memory->context->last_end = MAX(memory->context->last_end, died);
	return block->sampled ? memory_end_region(memory, block, died) : NULL;
}
