/* What every exported function that returns a block does around the real call. */
#pragma once

#include "collector/preload/emit.h"

enum {
	/* Allocators touch larger blocks for long enough to be worth a second look at the clock. */
	QUICK_BLOCK_BYTES = 2048
};

/* Tells an outer allocation function that an inner one has reported its block. */
extern THREAD_LOCAL const void *blocks_last_reported;

INLINE struct call blocks_enter(const struct entry_frame *entry, enum allocator allocator,
				size_t size, const void *old)
{
	blocks_last_reported = NULL;
	unwind_prefetch(entry);
	bool quick = size < QUICK_BLOCK_BYTES && !old;
	return (struct call){ entry, allocator, quick ? 0 : channel_ticks() };
}

/* `old` is the block that the call released, if any. Returns `block`. */
INLINE void *blocks_leave(const struct call *call, const void *old, void *block, size_t size)
{
	if (block ? block == blocks_last_reported : !old)
		return block;
	if (call->entered)
		emit_replace(call, old, block, size);
	else
		emit_allocate(call, block, size);
	blocks_last_reported = block;
	return block;
}
