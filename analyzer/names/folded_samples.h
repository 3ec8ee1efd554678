/* What the samples tell of folded code. */
#pragma once

#include "analyzer/names/naming.h"

/*
 * Finds more of it in Rust, and takes the types from its instructions. Then sums each module's
 * share. Runs once the sites are named, and before their types are voted on.
 */
MUST_CHECK struct error *folded_samples_review(struct naming *naming);
