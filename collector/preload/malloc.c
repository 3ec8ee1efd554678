/* The C allocation functions. Untracked calls are tail calls, which leave no frame of ours. */
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "collector/preload/blocks.h"
#include "collector/preload/loader.h"
#include "collector/preload/next.h"
#include "collector/preload/retreat.h"

THREAD_LOCAL const void *blocks_last_reported;

static bool has_allocated;

/*
 * On its first call, glibc 2.36's malloc reads the kernel's huge page mode into a buffer on the
 * stack and does not end the string. What the tracker left there would make it ignore
 * glibc.malloc.hugetlb.
 */
static COLD void clear_stack_once(void)
{
	volatile char below[1024];
	for (size_t i = 0; i < sizeof(below); i++)
		below[i] = 0;
	has_allocated = true;
}

/* The real call, made again if it may have failed for want of the memory that the tracker had. */
#define ALLOCATE(bytes, call)                                                                      \
	({                                                                                         \
		if (UNLIKELY(!has_allocated))                                                      \
			clear_stack_once();                                                        \
		void *first = next.call;                                                           \
		UNLIKELY(!first) && retreat_to_make_room(bytes) ? next.call : first;               \
	})

/* A resize to nothing frees the block. Any other that fails leaves it. */
INLINE void *leave_resize(const struct call *call, const void *old, void *block, size_t size)
{
	return blocks_leave(call, block || !size ? old : NULL, block, size);
}

EXPORT void *malloc(size_t size)
{
	if (!channel.tracks_blocks)
		return UNTRACKED(malloc)(size);
	struct call call = blocks_enter(ENTRY_FRAME, ALLOCATOR_MALLOC, size, NULL);
	return blocks_leave(&call, NULL, ALLOCATE(size, malloc(size)), size);
}

EXPORT void *calloc(size_t count, size_t size)
{
	if (!channel.tracks_blocks)
		return UNTRACKED(calloc)(count, size);
	size_t bytes = saturating_product(count, size);
	struct call call = blocks_enter(ENTRY_FRAME, ALLOCATOR_CALLOC, bytes, NULL);
	return blocks_leave(&call, NULL, ALLOCATE(bytes, calloc(count, size)), bytes);
}

EXPORT void *realloc(void *old, size_t size)
{
	if (!channel.tracks_blocks)
		return UNTRACKED(realloc)(old, size);
	struct call call = blocks_enter(ENTRY_FRAME, ALLOCATOR_REALLOC, size, old);
	return leave_resize(&call, old, ALLOCATE(size, realloc(old, size)), size);
}

EXPORT void *reallocarray(void *old, size_t count, size_t size)
{
	if (!channel.tracks_blocks)
		return UNTRACKED(reallocarray)(old, count, size);
	size_t bytes = saturating_product(count, size);
	struct call call = blocks_enter(ENTRY_FRAME, ALLOCATOR_REALLOC, bytes, old);
	return leave_resize(&call, old, ALLOCATE(bytes, reallocarray(old, count, size)), bytes);
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
	if (!channel.tracks_blocks)
		return UNTRACKED(aligned_alloc)(alignment, size);
	struct call call = blocks_enter(ENTRY_FRAME, ALLOCATOR_ALIGNED, size, NULL);
	return blocks_leave(&call, NULL, ALLOCATE(size, aligned_alloc(alignment, size)), size);
}

EXPORT void *memalign(size_t alignment, size_t size)
{
	if (!channel.tracks_blocks)
		return UNTRACKED(memalign)(alignment, size);
	struct call call = blocks_enter(ENTRY_FRAME, ALLOCATOR_ALIGNED, size, NULL);
	return blocks_leave(&call, NULL, ALLOCATE(size, memalign(alignment, size)), size);
}

EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
	if (!channel.tracks_blocks)
		return UNTRACKED(posix_memalign)(block, alignment, size);
	struct call call = blocks_enter(ENTRY_FRAME, ALLOCATOR_ALIGNED, size, NULL);
	int failure = next.posix_memalign(block, alignment, size);
	if (failure == ENOMEM && retreat_to_make_room(size))
		return next.posix_memalign(block, alignment, size);
	if (!failure)
		blocks_leave(&call, NULL, *block, size);
	return failure;
}

EXPORT void *valloc(size_t size)
{
	if (!channel.tracks_blocks)
		return UNTRACKED(valloc)(size);
	struct call call = blocks_enter(ENTRY_FRAME, ALLOCATOR_ALIGNED, size, NULL);
	return blocks_leave(&call, NULL, ALLOCATE(size, valloc(size)), size);
}

EXPORT void *pvalloc(size_t size)
{
	if (!channel.tracks_blocks)
		return UNTRACKED(pvalloc)(size);
	struct call call = blocks_enter(ENTRY_FRAME, ALLOCATOR_ALIGNED, size, NULL);
	return blocks_leave(&call, NULL, ALLOCATE(size, pvalloc(size)),
			    (size + PAGE_BYTES - 1) & -PAGE_BYTES);
}

EXPORT void free(void *block)
{
	loader_notice_free();
	if (block && channel.tracks_blocks)
		emit_free(block);
	UNTRACKED(free)(block);
}

/* These two are here only for the fixer. */
EXPORT size_t malloc_usable_size(void *block)
{
	return UNTRACKED(malloc_usable_size)(block);
}

EXPORT void _exit(int status)
{
	UNTRACKED(_exit)(status);
	__builtin_unreachable();
}
