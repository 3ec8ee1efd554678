/* --fail-above: what grew by too much. */
#pragma once

#include "analyzer/present/diff/comparison.h"
#include "analyzer/present/diff/diff.h"

/* Adds a sentence to `tripped` for each, or warns if noise would have hidden such growth. */
MUST_CHECK struct error *gate_check(const struct diff *diff, const struct diff_options *options,
				    struct document *document, struct notes *tripped);
