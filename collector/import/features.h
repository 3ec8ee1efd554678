/* The optional sections of a perf.data header. */
#pragma once

#include "collector/import/header.h"

/* False for the features that we have no use for, which need not be loaded. */
bool feature_is_read(uint64_t feature);
/* A damaged section gives a note, and what came before the damage. */
MUST_CHECK struct error *feature_read(struct header *header, uint64_t feature, struct cursor bytes);
