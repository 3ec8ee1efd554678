/* Gives a mapping its region and origin, when a sample first hits it. */
#pragma once

#include "collector/process/space.h"

void place_init(struct spaces *all);
/* Mappings that are placed afterwards get new origins. */
void place_clear(struct spaces *all);
MUST_CHECK struct error *place_mapping(struct space *space, struct mapping *mapping,
				       struct placement *placement);
/* The one region of all kernel addresses. */
MUST_CHECK struct error *place_kernel(struct spaces *all, struct placement *placement);
/* The one region of the heap tracker's data, and of whatever else its code touches. */
MUST_CHECK struct error *place_tracker(struct spaces *all, struct placement *placement);
/* For a region that is the same in every space. `known` starts zeroed, and remembers it. */
MUST_CHECK struct error *place_everywhere(struct spaces *all, const struct origin *origin,
					  struct region region, struct placement *known,
					  struct placement *placement);
