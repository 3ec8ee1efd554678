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

/* False if the kernel refuses, which is noted in the outcome. Other fixes do nothing here. */
bool page_fix_apply(struct page_span pages);
/* Gives them the process's own memory policy again. */
void page_fix_unbind(struct page_span pages);
/* Returns them to the kernel, so that the next touch places them anew. */
void page_fix_discard(struct page_span pages);
