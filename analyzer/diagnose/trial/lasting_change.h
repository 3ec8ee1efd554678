/* The change to the source that does for good what `loadstone try` did. */
#pragma once

#include "analyzer/diagnose/trial/choices.h"

/* What it took to fix most of the bytes. */
enum fix_method {
	FIXED_IN_PLACE,
	FIXED_IN_POOL,	      /* the blocks were too small for pages of their own */
	FIXED_IN_USED_MEMORY, /* their pages were there already, and had to go first */
	FIXED_BY_COPYING,     /* a global had to leave the pages of its file */
};

/* `fix` has the nodes that were used. The sentences are the caller's to free. */
char *lasting_change(const struct fix *fix, const fixables *objects, enum fix_method method);
/* "a (x.c:1), b (x.c:2) and c (x.c:3)", or the same without the places. The caller's to free. */
char *lasting_change_subjects(const fixables *objects, bool with_places);
