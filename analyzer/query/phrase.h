/* Builds up a sentence or a list, with one check for memory at its end. */
#pragma once

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"

/*
 * Frees `phrase` and returns it with `more` appended, after `separator` unless it was empty.
 * Returns NULL if memory ran out, or if `phrase` or `more` is NULL because it had run out before.
 */
MUST_CHECK static inline char *phrase_append(char *phrase, const char *separator, const char *more)
{
	AUTO_FREE char *before = phrase;
	return before && more ? text_format("%s%s%s", before, *before ? separator : "", more)
			      : NULL;
}

/* The same for a list such as "12,15". */
MUST_CHECK static inline char *phrase_append_id(char *list, int64_t id)
{
	AUTO_FREE char *number = text_format("%" PRId64, id);
	return phrase_append(list, ",", number);
}
