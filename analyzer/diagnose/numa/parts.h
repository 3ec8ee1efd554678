/* Whether the users of an object each keep to pages of their own. */
#pragma once

#include "analyzer/diagnose/numa/usage.h"

struct parts {
	struct db *db;
	bool pages_read;
};

/* Before usage_visit_all. */
MUST_CHECK struct error *parts_start(struct parts *parts, struct db *db);
/* Within it. The first object that its offset ranges do not settle costs a pass over the samples.
 */
MUST_CHECK struct error *parts_are_disjoint(struct parts *parts, const struct usage *usage,
					    bool *disjoint);
