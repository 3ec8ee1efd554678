/* Whether the users of an object each keep to pages of their own. */
#pragma once

#include "analyzer/diagnose/numa/usage.h"

/* Starts with only `db`. */
struct parts {
	struct db *db;
	bool pages_read;
	struct map samples; /* their pages and users, by object and recording */
};

/* Within usage_visit_all. The first object whose offset ranges leave a doubt has samples read. */
MUST_CHECK struct error *parts_are_disjoint(struct parts *parts, const struct usage *usage,
					    bool *disjoint);
void parts_clear(struct parts *parts);
