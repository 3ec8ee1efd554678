/* Whether two captures were recorded alike enough to be compared. */
#pragma once

#include "analyzer/report/report.h"

/* Fails if they measure different things. Lesser differences become warnings. */
MUST_CHECK struct error *conditions_compare(struct report *const reports[], struct notes *warnings);
