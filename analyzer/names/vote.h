/* Infers the type of heap blocks from what receives them and from what accesses them. */
#pragma once

#include "analyzer/names/naming.h"

/* For every heap site and named range that has no type yet. */
MUST_CHECK struct error *votes_count(struct naming *naming);
