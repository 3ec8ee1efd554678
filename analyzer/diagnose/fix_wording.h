/* How each language spells the changes that both findings and `try` advise. All text is static. */
#pragma once

#include <stdbool.h>

#include "analyzer/diagnose/language.h"

/* The calls by which a program places its memory and its threads. */
struct placing_calls {
	const char *bind, *interleave, *pin, *start_pinned;
};

const struct placing_calls *fix_wording_placing(enum language language);
/* A call, to follow "Call". */
const char *fix_wording_huge_pages(enum language language);
/* A clause on how to keep a buffer between uses. */
const char *fix_wording_keeping(enum language language, bool is_mapped);
/* `allocator` is as in `sites`, or NULL. */
bool fix_wording_is_of_new(enum language language, const char *allocator);
/* A space and a sentence, on how its blocks come to start a cache line. */
const char *fix_wording_aligning(enum language language, const char *allocator);
