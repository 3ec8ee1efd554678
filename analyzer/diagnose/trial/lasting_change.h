/* The change to the source that does for good what `loadstone try` did. */
#pragma once

#include "analyzer/diagnose/trial/choices.h"

/*
 * `fix` has the nodes that were used. `was_pooled` says that most blocks were too small for pages
 * of their own. The sentences are the caller's to free.
 */
char *lasting_change(const struct fix *fix, const fixables *objects, bool was_pooled);
/* "a (x.c:1), b (x.c:2) and c (x.c:3)", or the same without the places. The caller's to free. */
char *lasting_change_subjects(const fixables *objects, bool with_places);
