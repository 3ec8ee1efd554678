/* Reads the loops of the sampled functions, and writes how each walks through its data. */
#pragma once

#include "analyzer/names/naming.h"

/* Fills loops, loop_steps, walks, walk_steps and walk_fields. The objects must be final. */
MUST_CHECK struct error *hot_loops_read(struct naming *naming);
