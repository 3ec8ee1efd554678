/* Whether two captures were recorded alike enough to be compared. */
#pragma once

#include "analyzer/query/report.h"

/*
 * Fails if they measure different things. Lesser differences become warnings. *unsteady tells
 * whether the program had to wait for CPUs, as it does on a busy machine.
 */
MUST_CHECK struct error *conditions_compare(struct report *const reports[], struct notes *warnings,
					    bool *unsteady);
