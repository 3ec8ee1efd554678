/* Builds up a sentence or a list, with one check for memory at its end. */
#pragma once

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
