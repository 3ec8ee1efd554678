/* Folded stacks, as flamegraph.pl, inferno and speedscope read them. */
#pragma once

#include <stdio.h>

#include "analyzer/query/report.h"

/* Counts are samples if all cost the same. Otherwise they are the metric's, and a note says so. */
MUST_CHECK struct error *folded_write(struct report *report, FILE *out, struct notes *notes);
