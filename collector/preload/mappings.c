/* mmap, mremap and munmap, and the handshake with loadstone.h. */
#include "collector/preload/mappings.h"

#include <stdarg.h>
#include <sys/mman.h>

#include "collector/preload/emit.h"
#include "collector/preload/loader.h"
#include "collector/preload/next.h"
#include "collector/preload/retreat.h"
#include "include/loadstone.h"

static const struct loadstone_calls_ header_calls = { emit_name, emit_forget, emit_interest };
static struct loaded_object allocator_code;

void mappings_start(void)
{
	loader_find_object((uintptr_t)next.malloc, &allocator_code);
}

static size_t whole_pages(size_t size)
{
	return (size + PAGE_BYTES - 1) & -PAGE_BYTES;
}

INLINE struct call describe(const struct entry_frame *entry, enum allocator allocator)
{
	/*
	 * Where malloc is not tracked, a mapping is likely to be its arena, and would give all that
	 * is in it the name of whichever caller came first.
	 */
	if (!channel.tracks_blocks)
		return (struct call){ NULL };
	bool is_arena = loader_object_holds(&allocator_code, entry->return_address);
	return (struct call){ entry, is_arena ? ALLOCATOR_ARENA : allocator };
}

static enum mapped_kind kind_of(int flags)
{
	if (!(flags & MAP_ANONYMOUS) || (flags & (MAP_STACK | MAP_GROWSDOWN)))
		return MAPPED_OTHER;
	return (flags & MAP_TYPE) == MAP_PRIVATE ? MAPPED_PRIVATE : MAPPED_SHARED;
}

static bool made_room(size_t size)
{
	return errno == ENOMEM && retreat_to_make_room(size);
}

EXPORT void *mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
	if (UNLIKELY(offset == LOADSTONE_HANDSHAKE_) && !size && channel.segment)
		return (void *)&header_calls;
	if (!channel.tracks_mappings)
		return UNTRACKED(mmap)(hint, size, protection, flags, fd, offset);
	void *start = next.mmap(hint, size, protection, flags, fd, offset);
	if (start == MAP_FAILED)
		return made_room(size) ? next.mmap(hint, size, protection, flags, fd, offset)
				       : start;
	enum mapped_kind kind = kind_of(flags);
	struct call call =
		describe(ENTRY_FRAME, protection == PROT_NONE ? ALLOCATOR_RESERVE : ALLOCATOR_MMAP);
	if (kind == MAPPED_OTHER)
		call.entry = NULL;
	emit_map(&call, start, whole_pages(size), kind);
	return start;
}

EXPORT __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));

EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
	va_list rest;
	va_start(rest, flags);
	void *wanted = flags & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL;
	va_end(rest);
	if (!channel.tracks_mappings)
		return UNTRACKED(mremap)(old, old_size, size, flags, wanted);

	struct call call = describe(ENTRY_FRAME, ALLOCATOR_MREMAP);
	call.entered = channel_ticks();
	void *start = next.mremap(old, old_size, size, flags, wanted);
	if (start == MAP_FAILED)
		return (flags & MREMAP_MAYMOVE) && made_room(size)
			       ? next.mremap(old, old_size, size, flags, wanted)
			       : start;
	emit_remap(&call, old, whole_pages(old_size), start, whole_pages(size));
	return start;
}

EXPORT int munmap(void *start, size_t size)
{
	if (!channel.tracks_mappings)
		return UNTRACKED(munmap)(start, size);
	uint64_t entered = channel_ticks();
	int result = next.munmap(start, size);
	if (result == 0)
		emit_unmap(entered, start, whole_pages(size));
	return result;
}

/* Allocators and runtimes go this way to avoid being seen, so their mappings get no site. */
long mappings_system_call(long number, long a, long b, long c, long d, long e, long f)
{
	struct call call = { .entered = channel_ticks() };
	long result = next.syscall(number, a, b, c, d, e, f);
	size_t size = whole_pages((size_t)b),
	       new_size = number == SYS_mremap ? whole_pages((size_t)c) : size;
	if (result == -1)
		return number != SYS_munmap && made_room(new_size)
			       ? next.syscall(number, a, b, c, d, e, f)
			       : result;
	if (number == SYS_munmap)
		emit_unmap(call.entered, (void *)a, size);
	else if (number == SYS_mremap)
		emit_remap(&call, (void *)a, size, (void *)result, new_size);
	else
		emit_map(&call, (void *)result, size, MAPPED_OTHER);
	return result;
}
