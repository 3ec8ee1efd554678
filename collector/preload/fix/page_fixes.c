#include "collector/preload/fix/page_fixes.h"

#include <linux/mempolicy.h>
#include <sys/mman.h>

#include "collector/preload/fix/fixer.h"

static long set_policy(struct page_span pages, long mode, const uint64_t *nodes, long flags)
{
	/* The kernel reads one bit fewer than it is told. */
	return system_call_6(SYS_mbind, (long)pages.start, (long)pages.size, mode, (long)nodes,
			     nodes ? PLAN_NODE_LIMIT + 1 : 0, flags);
}

static long advise(struct page_span pages, long advice)
{
	return system_call(SYS_madvise, (long)pages.start, (long)pages.size, advice, 0);
}

static bool is_active(void)
{
	return fixer.applies && fix_is_of_pages(fixer.kind);
}

void page_fix_apply(struct page_span pages)
{
	if (!is_active())
		return;
	long result =
		fixer.kind == FIX_HUGE_PAGES
			? advise(pages, MADV_HUGEPAGE)
			: set_policy(pages, fixer.kind == FIX_BIND ? MPOL_BIND : MPOL_INTERLEAVE,
				     fixer.plan->nodes, MPOL_MF_MOVE);
	if (result)
		fixer.plan->outcome.refusal = (int)-result;
}

void page_fix_withdraw(struct page_span pages)
{
	if (is_active() && fix_places_nodes(fixer.kind))
		set_policy(pages, MPOL_DEFAULT, NULL, 0);
	else if (is_active() && !fixer.plan->huge_by_default)
		advise(pages, MADV_NOHUGEPAGE);
}

void page_fix_discard(struct page_span pages)
{
	if (is_active())
		advise(pages, MADV_DONTNEED);
}

uintptr_t page_fix_arena(size_t size)
{
	uintptr_t mapped = (uintptr_t)system_zeros(2 * size);
	if (!mapped)
		return 0;
	struct page_span pages = { align_up(mapped, size), size };
	system_call(SYS_munmap, (long)mapped, (long)(pages.start - mapped), 0, 0);
	system_call(SYS_munmap, (long)(pages.start + size), (long)(mapped + size - pages.start), 0,
		    0);
	/* A heap that grows in small steps has small pages. No other fix must gain by that. */
	if (fixer.kind != FIX_HUGE_PAGES)
		advise(pages, MADV_NOHUGEPAGE);
	page_fix_apply(pages);
	return pages.start;
}
