/* Two captures side by side: by object, type and field, in absolute cost and in share. */
#pragma once

#include "analyzer/present/diff/pairing.h"

/* "object", "type" and "field", then NULL. */
extern const char *const diff_level_names[];

struct diff_options {
	enum level main_level; /* of the main table; the others follow it */
	double drift;	       /* see struct noise; negative for what suits the metric */
	double gate;	       /* the growth, as a fraction, that trips it; negative for no gate */
};

/* `reports` holds the earlier and the later one. `tripped` gets a line for each cause. */
MUST_CHECK struct error *diff_build(struct report *const reports[],
				    const struct diff_options *options, struct document *document,
				    struct notes *tripped);
