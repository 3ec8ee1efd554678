/* Tells the target's calls from the others, and keeps each function's promises for them. */
#include "collector/preload/fix/fixed_blocks.h"

#include "base/number.h"
#include "collector/preload/fix/block_fixes.h"
#include "collector/preload/fix/fixer.h"
#include "collector/preload/fix/site_match.h"

/* What no allocator could give is left for the real one to refuse. */
INLINE bool is_to_fix(const struct entry_frame *entry, size_t size, size_t alignment)
{
	return UNLIKELY(site_matches(entry, size)) && size <= PTRDIFF_MAX &&
	       !(alignment & (alignment - 1)) && fixer_found();
}

INLINE void *allocate(const struct entry_frame *entry, size_t size, size_t alignment,
		      bool is_zeroed)
{
	if (!is_to_fix(entry, size, alignment))
		return NULL;
	return fixer_count(block_fix_allocate(&(struct block_wish){ size, alignment, is_zeroed }),
			   size);
}

void *fixed_blocks_allocate(const struct entry_frame *entry, size_t size, size_t alignment)
{
	return allocate(entry, size, alignment, false);
}

static void *fixed_malloc(size_t size)
{
	return allocate(ENTRY_FRAME, size, 0, false) ?: fixer.real.malloc(size);
}

static void *fixed_calloc(size_t count, size_t size)
{
	return allocate(ENTRY_FRAME, saturating_product(count, size), 0, true)
		       ?: fixer.real.calloc(count, size);
}

static void *fixed_aligned_alloc(size_t alignment, size_t size)
{
	return (alignment ? fixed_blocks_allocate(ENTRY_FRAME, size, alignment) : NULL)
		       ?: fixer.real.aligned_alloc(alignment, size);
}

static void *fixed_memalign(size_t alignment, size_t size)
{
	return fixed_blocks_allocate(ENTRY_FRAME, size, alignment)
		       ?: fixer.real.memalign(alignment, size);
}

static int fixed_posix_memalign(void **block, size_t alignment, size_t size)
{
	void *fixed = alignment >= sizeof(void *)
			      ? fixed_blocks_allocate(ENTRY_FRAME, size, alignment)
			      : NULL;
	if (!fixed)
		return fixer.real.posix_memalign(block, alignment, size);
	*block = fixed;
	return 0;
}

static void *fixed_valloc(size_t size)
{
	return fixed_blocks_allocate(ENTRY_FRAME, size, PAGE_BYTES) ?: fixer.real.valloc(size);
}

static void *fixed_pvalloc(size_t size)
{
	size_t whole = MAX(align_up(size, PAGE_BYTES), size);
	return fixed_blocks_allocate(ENTRY_FRAME, whole, PAGE_BYTES) ?: fixer.real.pvalloc(size);
}

/* As in a capture, the block that comes back belongs to this call's site, not to the old one. */
static void *resize(const struct entry_frame *entry, void *old, size_t size)
{
	if (!old)
		return fixed_blocks_allocate(entry, size, 0) ?: fixer.real.realloc(NULL, size);
	if (size && is_to_fix(entry, size, 0))
		return fixer_count(block_fix_resize(old, size), size);
	return block_fix_resize_away(old, size);
}

static void *fixed_realloc(void *old, size_t size)
{
	return resize(ENTRY_FRAME, old, size);
}

static void *fixed_reallocarray(void *old, size_t count, size_t size)
{
	return resize(ENTRY_FRAME, old, saturating_product(count, size));
}

void fixed_blocks_start(void)
{
	next.malloc = fixed_malloc;
	next.calloc = fixed_calloc;
	next.realloc = fixed_realloc;
	next.reallocarray = fixed_reallocarray;
	next.aligned_alloc = fixed_aligned_alloc;
	next.memalign = fixed_memalign;
	next.posix_memalign = fixed_posix_memalign;
	next.valloc = fixed_valloc;
	next.pvalloc = fixed_pvalloc;
	next.malloc_usable_size = block_fix_capacity;
	next.free = block_fix_free;
}
