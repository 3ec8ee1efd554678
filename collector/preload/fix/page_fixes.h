/* The fixes that the kernel makes: huge pages and nodes. None of these calls changes errno. */
#pragma once

#include "base/number.h"
#include "collector/preload/system.h"

struct page_span {
	uintptr_t start;
	size_t size;
};

/* The whole pages inside a range. */
static inline struct page_span page_span_within(uintptr_t start, size_t size)
{
	uintptr_t first = align_up(start, PAGE_BYTES), end = align_down(start + size, PAGE_BYTES);
	return (struct page_span){ first, end > first ? end - first : 0 };
}

/* The pages that a range touches. */
static inline struct page_span page_span_around(uintptr_t start, size_t size)
{
	uintptr_t first = align_down(start, PAGE_BYTES);
	return (struct page_span){ first, align_up(start + size, PAGE_BYTES) - first };
}

/* These three do nothing in a run without the fix, or for another kind of fix. */

/* A refusal of the kernel is noted in the outcome. */
void page_fix_apply(struct page_span pages);
void page_fix_withdraw(struct page_span pages);
/* Returns them to the kernel, so that the next touch places them anew. */
void page_fix_discard(struct page_span pages);

/* New, fixed memory of that size and alignment, for small things to share. 0 if there is none. */
uintptr_t page_fix_arena(size_t size);
