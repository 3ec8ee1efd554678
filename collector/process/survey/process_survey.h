/* Finds how many bytes each large owner in one process has on each node. */
#pragma once

#include "collector/process/survey/piece.h"
#include "collector/process/survey/residents.h"

/*
 * `process` lacks only its list. The records have been applied up to `applied_ns`, and what has
 * been mapped anew since then is left out. Its cost is bounded, whatever the size of the process.
 */
MUST_CHECK struct error *process_survey(struct surveyed process, uint64_t applied_ns, unsigned turn,
					holding_list *holdings);
