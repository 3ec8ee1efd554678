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

bool page_fix_apply(struct page_span pages)
{
	long result = 0;
	if (fixer.kind == FIX_HUGE_PAGES)
		result = system_call(SYS_madvise, (long)pages.start, (long)pages.size,
				     MADV_HUGEPAGE, 0);
	else if (fix_places_nodes(fixer.kind))
		result = set_policy(pages, fixer.kind == FIX_BIND ? MPOL_BIND : MPOL_INTERLEAVE,
				    fixer.plan->nodes, MPOL_MF_MOVE);
	if (result)
		fixer.plan->outcome.refusal = (int)-result;
	return !result;
}

void page_fix_unbind(struct page_span pages)
{
	set_policy(pages, MPOL_DEFAULT, NULL, 0);
}

void page_fix_discard(struct page_span pages)
{
	system_call(SYS_madvise, (long)pages.start, (long)pages.size, MADV_DONTNEED, 0);
}
