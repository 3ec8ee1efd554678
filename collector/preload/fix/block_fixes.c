#include "collector/preload/fix/block_fixes.h"

#include <string.h>

#include "collector/preload/fix/block_pool.h"
#include "collector/preload/fix/fixed_ranges.h"
#include "collector/preload/fix/fixer.h"
#include "collector/preload/fix/page_fixes.h"

enum {
	LARGE_BYTES = 128 << 10 /* such a block loses little to the pages that it shares */
};

/* Blocks that start anywhere get huge pages for three quarters of POOL_BLOCK_LIMIT, on average. */
static size_t pool_limit(void)
{
	return fixer.kind == FIX_HUGE_PAGES && fixer.applies ? POOL_BLOCK_LIMIT : LARGE_BYTES;
}

static void *allocate_really(const struct block_wish *wish)
{
	if (!wish->alignment)
		return wish->is_zeroed ? fixer.real.calloc(1, wish->size)
				       : fixer.real.malloc(wish->size);
	void *block;
	if (fixer.real.posix_memalign(&block, MAX(wish->alignment, sizeof(void *)), wish->size))
		return NULL;
	return wish->is_zeroed ? memset(block, 0, wish->size) : block;
}

static size_t whole_lines(size_t size)
{
	return align_up(size ?: 1, CACHE_LINE_BYTES);
}

static void *reuse(void *block, const struct block_wish *wish)
{
	FIXER_ADD(reused_blocks, 1);
	return wish->is_zeroed ? memset(block, 0, wish->size) : block;
}

static void *allocate_pooled(const struct block_wish *wish)
{
	bool is_reused;
	void *block = pool_allocate(wish->size, wish->alignment, &is_reused);
	if (block)
		FIXER_ADD(pooled_bytes, wish->size);
	return block && is_reused ? reuse(block, wish) : block;
}

static struct fixed_range range_of(void *block)
{
	return (struct fixed_range){ (uintptr_t)block, fixer.real.malloc_usable_size(block),
				     RANGE_BLOCK };
}

/* A block may have been freed behind our back, and its address given to another. */
static bool take_large(void *block, struct fixed_range *range)
{
	return ranges_may_start_at((uintptr_t)block) &&
	       ranges_take((uintptr_t)block, RANGE_BLOCK, range) &&
	       range->size == range_of(block).size;
}

/*
 * Advice about huge pages does the neighbours no harm, and covering all of a block's mapping lets
 * realloc still move it without copying.
 */
static struct page_span pages_to_fix(const struct fixed_range *range)
{
	return fixer.kind == FIX_HUGE_PAGES ? page_span_around(range->start, range->size)
					    : page_span_within(range->start, range->size);
}

static void *fix_large(void *block)
{
	struct fixed_range range = range_of(block);
	ranges_add(range);
	page_fix_apply(pages_to_fix(&range));
	return block;
}

/* One that is too small grows, with room to spare, since the next may be larger again. */
static void *take_kept(const struct block_wish *wish)
{
	struct fixed_range kept;
	if (fixer.kind != FIX_KEEP_FREED || !ranges_take_kept(RANGE_BLOCK, wish->size, &kept))
		return NULL;
	void *old = (void *)kept.start;
	void *block = kept.size >= wish->size
			      ? old
			      : fixer.real.realloc(old, wish->size + wish->size / 4);
	if (block && (uintptr_t)block % (wish->alignment ?: 1) == 0)
		return reuse(block, wish);
	fixer.real.free(block ?: old);
	return NULL;
}

static bool is_resident(uintptr_t address)
{
	unsigned char state = 0;
	system_call(SYS_mincore, (long)align_down(address, PAGE_BYTES), PAGE_BYTES, (long)&state,
		    0);
	return state & 1;
}

static void *allocate_large(const struct block_wish *wish)
{
	void *block = take_kept(wish) ?: allocate_really(wish);
	if (!block)
		return NULL;
	/* Pages that the allocator has used before would stay as they are. */
	if (fixer.checks && is_resident((uintptr_t)block + wish->size / 2))
		FIXER_ADD(recycled_bytes, wish->size);
	page_fix_discard(page_span_within((uintptr_t)block, wish->size));
	return fix_large(block);
}

void *block_fix_allocate(const struct block_wish *wish)
{
	if (fixer.kind == FIX_ALIGN)
		return allocate_really(&(struct block_wish){ whole_lines(wish->size),
							     MAX(wish->alignment, CACHE_LINE_BYTES),
							     wish->is_zeroed });
	if (wish->size >= pool_limit() || wish->alignment >= pool_limit())
		return allocate_large(wish);
	return fixer.applies ? allocate_pooled(wish) : NULL;
}

/* Apart, so that the other blocks pass quickly. */
__attribute__((noinline)) static void free_if_fixed(void *block)
{
	if (pool_holds(block)) {
		pool_free(block);
		return;
	}
	struct fixed_range range;
	if (block && take_large(block, &range)) {
		range.is_kept = true;
		if (fixer.kind == FIX_KEEP_FREED && ranges_add(range))
			return;
		/* The allocator's next block must not inherit the fix. */
		page_fix_withdraw(pages_to_fix(&range));
		page_fix_discard(page_span_within(range.start, range.size));
	}
	fixer.real.free(block);
}

void block_fix_free(void *block)
{
	if (UNLIKELY(pool_holds(block) || ranges_may_start_at((uintptr_t)block)))
		free_if_fixed(block);
	else
		fixer.real.free(block);
}

size_t block_fix_capacity(void *block)
{
	return pool_holds(block) ? pool_capacity(block) : fixer.real.malloc_usable_size(block);
}

/* `block` is NULL if there was no memory for it, and `old` then stays. */
static void *move_to(void *block, void *old, size_t size)
{
	if (block) {
		memcpy(block, old, MIN(size, block_fix_capacity(old)));
		block_fix_free(old);
	}
	return block;
}

void *block_fix_resize_away(void *old, size_t size)
{
	/* The real allocator says what a resize to nothing returns. */
	if (pool_holds(old) && !size) {
		pool_free(old);
		return fixer.real.realloc(fixer.real.malloc(1), 0);
	}
	if (pool_holds(old))
		return move_to(fixer.real.malloc(size), old, size);
	struct fixed_range range;
	if (take_large(old, &range))
		page_fix_withdraw(pages_to_fix(&range));
	return fixer.real.realloc(old, size);
}

static void *resize_aligned(void *old, size_t size)
{
	void *block = fixer.real.realloc(old, whole_lines(size));
	if ((uintptr_t)block % CACHE_LINE_BYTES == 0)
		return block;
	/* With room to grow, or each small step of a large block would copy it. */
	return move_to(block_fix_allocate(&(struct block_wish){ size + size / 2 }), block, size)
		       ?: block;
}

/* Whether a block that is fixed already can hold that size. */
static bool still_suits(void *block, size_t size)
{
	size_t capacity = block_fix_capacity(block);
	if (size > capacity)
		return false;
	if (fixer.kind == FIX_ALIGN)
		return (uintptr_t)block % CACHE_LINE_BYTES == 0 && whole_lines(size) <= capacity &&
		       size > capacity / 2;
	if (pool_holds(block)) {
		FIXER_ADD(pooled_bytes, size);
		return true;
	}
	struct fixed_range range;
	return fixer.kind == FIX_KEEP_FREED && size >= capacity / 2 && take_large(block, &range) &&
	       ranges_add(range);
}

void *block_fix_resize(void *old, size_t size)
{
	if (still_suits(old, size))
		return old;
	if (fixer.kind == FIX_ALIGN)
		return resize_aligned(old, size);
	if (size < pool_limit()) {
		size_t roomy = pool_holds(old) ? MIN(size + size / 2, pool_limit() - 1) : size;
		return move_to(block_fix_allocate(&(struct block_wish){ roomy }), old, size)
			       ?: block_fix_resize_away(old, size);
	}
	if (pool_holds(old) || block_fix_capacity(old) < pool_limit())
		return move_to(allocate_large(&(struct block_wish){ size }), old, size);
	void *kept = take_kept(&(struct block_wish){ size });
	if (kept)
		return move_to(fix_large(kept), old, size);
	void *block = block_fix_resize_away(old, size);
	return block ? fix_large(block) : NULL;
}
