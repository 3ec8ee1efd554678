#include "collector/preload/fix/fixed_mappings.h"

#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>

#include "collector/preload/fix/block_pool.h"
#include "collector/preload/fix/fixed_ranges.h"
#include "collector/preload/fix/fixer.h"
#include "collector/preload/fix/page_fixes.h"
#include "collector/preload/fix/site_match.h"

enum {
	ADVICE_POPULATE_WRITE = 23, /* older headers lack it */
	/* With other flags, a mapping is not like every other, and cannot stand in for one. */
	PLAIN_FLAGS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_POPULATE,
	READ_WRITE = PROT_READ | PROT_WRITE,
};

static bool is_to_fix(const struct entry_frame *entry, size_t size)
{
	return size && site_matches(entry, size) && fixer_found();
}

static void *fix_mapping(void *start, size_t size, bool may_keep)
{
	struct fixed_range range = { (uintptr_t)start, size, RANGE_MAPPING };
	if (fixer.kind == FIX_KEEP_FREED && !may_keep)
		return start;
	ranges_add(range);
	page_fix_apply((struct page_span){ range.start, size });
	return fixer_count(start, size);
}

/* As far as the program can tell, a new mapping. */
static void *take_kept(size_t size)
{
	struct fixed_range kept;
	if (!ranges_take_kept(RANGE_MAPPING, size, &kept))
		return NULL;
	long start = (long)kept.start, old_size = (long)kept.size;
	system_call(SYS_madvise, start, old_size, MADV_DOFORK, 0);
	system_call(SYS_madvise, start, old_size, MADV_KEEPONFORK, 0);
	long resized =
		system_call(SYS_mprotect, start, old_size, READ_WRITE, 0)
			?: system_call(SYS_mremap, start, old_size, (long)size, MREMAP_MAYMOVE);
	if (resized < 0) {
		system_call(SYS_munmap, start, old_size, 0, 0);
		return NULL;
	}
	FIXER_ADD(reused_blocks, 1);
	return memset((void *)resized, 0, MIN(size, kept.size));
}

/* Memory for a plain mapping that is not the kernel's choice, or NULL. */
static void *take_other(size_t size)
{
	if (fixer.kind == FIX_KEEP_FREED)
		return take_kept(size);
	bool is_pooled = fixer.applies && fixer.kind == FIX_HUGE_PAGES && size < POOL_BLOCK_LIMIT;
	FIXER_ADD(pooled_bytes, is_pooled ? size : 0);
	return is_pooled ? pool_map(size) : NULL;
}

static void *map_fixed(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
	bool is_plain =
		!hint && protection == READ_WRITE && !(flags & ~PLAIN_FLAGS) && flags & MAP_PRIVATE;
	/* The pages must not come before the advice does. */
	int postponed = fix_is_of_pages(fixer.kind) && is_plain ? flags & MAP_POPULATE : 0;
	void *start =
		(is_plain ? take_other(size) : NULL)
			?: fixer.real.mmap(hint, size, protection, flags & ~postponed, fd, offset);
	if (start == MAP_FAILED)
		return start;
	fix_mapping(start, size, is_plain);
	if (postponed)
		system_call(SYS_madvise, (long)start, (long)size, ADVICE_POPULATE_WRITE, 0);
	return start;
}

static void *fixed_mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
	size_t whole = align_up(size, PAGE_BYTES);
	if (flags & MAP_FIXED)
		ranges_forget((uintptr_t)hint, whole);
	if (flags & MAP_ANONYMOUS && is_to_fix(ENTRY_FRAME, whole))
		return map_fixed(hint, whole, protection, flags, fd, offset);
	void *start = fixer.real.mmap(hint, size, protection, flags, fd, offset);
	/* What was there has been unmapped unseen, and this must not be kept in its place. */
	if (fixer.kind == FIX_KEEP_FREED && start != MAP_FAILED)
		ranges_forget((uintptr_t)start, whole);
	return start;
}

static void *fixed_mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
	va_list rest;
	va_start(rest, flags);
	void *wanted = va_arg(rest, void *); /* the exported function always passes it */
	va_end(rest);
	size_t whole = align_up(size, PAGE_BYTES);
	struct fixed_range range;
	bool was_plain =
		fixer.kind == FIX_KEEP_FREED && ranges_take((uintptr_t)old, RANGE_MAPPING, &range);
	ranges_forget((uintptr_t)old, align_up(old_size, PAGE_BYTES));
	if (flags & MREMAP_FIXED)
		ranges_forget((uintptr_t)wanted, whole);
	void *start = fixer.real.mremap(old, old_size, size, flags, wanted);
	return start != MAP_FAILED && is_to_fix(ENTRY_FRAME, whole)
		       ? fix_mapping(start, whole, was_plain)
		       : start;
}

static int fixed_munmap(void *start, size_t size)
{
	size_t whole = align_up(size, PAGE_BYTES);
	struct fixed_range range;
	if (fixer.kind == FIX_KEEP_FREED && ranges_take((uintptr_t)start, RANGE_MAPPING, &range)) {
		range.is_kept = true;
		if (range.size == whole && ranges_add(range))
			return 0;
	}
	ranges_forget((uintptr_t)start, whole);
	return fixer.real.munmap(start, size);
}

long fixed_mappings_bind(long start, long size, long mode, long nodes, long node_limit, long flags)
{
	long result = UNTRACKED(syscall)(SYS_mbind, start, size, mode, nodes, node_limit, flags);
	uintptr_t at = (uintptr_t)start, end = at + align_up((uint64_t)size, PAGE_BYTES);
	struct fixed_range range;
	if (result || !fixer.plan || !fix_places_nodes(fixer.kind))
		return result;
	for (; ranges_find(at, &range) && range.start < end; at = range.start + range.size)
		page_fix_apply(page_span_within(range.start, range.size));
	return result;
}

void fixed_mappings_start(void)
{
	next.mmap = fixed_mmap;
	next.mremap = fixed_mremap;
	next.munmap = fixed_munmap;
}
