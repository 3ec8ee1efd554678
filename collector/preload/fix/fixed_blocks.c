/* Tells the target's calls from the others, and keeps each function's promises for them. */
#include "collector/preload/fix/fixed_blocks.h"

#include "base/number.h"
#include "collector/preload/fix/block_fixes.h"
#include "collector/preload/fix/fixer.h"
#include "collector/preload/fix/site_match.h"

/* What no allocator could give is left for the real one to refuse. */
static bool is_to_fix(const struct entry_frame *entry, const struct block_wish *wish)
{
	return wish->size <= PTRDIFF_MAX && !(wish->alignment & (wish->alignment - 1)) &&
	       site_matches(entry, wish->size) && fixer_found();
}

static void *allocate(const struct entry_frame *entry, struct block_wish wish)
{
	return is_to_fix(entry, &wish) ? fixer_count(block_fix_allocate(&wish), wish.size) : NULL;
}

void *fixed_blocks_allocate(const struct entry_frame *entry, size_t size, size_t alignment)
{
	return allocate(entry, (struct block_wish){ size, alignment });
}

static void *fixed_malloc(size_t size)
{
	return allocate(ENTRY_FRAME, (struct block_wish){ size }) ?: fixer.real.malloc(size);
}

static void *fixed_calloc(size_t count, size_t size)
{
	struct block_wish wish = { saturating_product(count, size), .is_zeroed = true };
	return allocate(ENTRY_FRAME, wish) ?: fixer.real.calloc(count, size);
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

/* As in a capture, the block that comes back belongs to this call's site, and not to the old one.
 */
static void *resize(const struct entry_frame *entry, void *old, size_t size)
{
	struct block_wish wish = { size };
	if (!old)
		return allocate(entry, wish) ?: fixer.real.realloc(NULL, size);
	if (size && is_to_fix(entry, &wish))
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
