/* Diagnoses the placement of each object in each recording. */
#pragma once

#include "analyzer/query/report.h"

/* Makes numa_diagnoses (placement.sql), and the tables that usage.h names, once for each
 * filter. */
MUST_CHECK struct error *placement_diagnose_all(struct report *report);
/* Adds a sentence if the samples could not have shown remote memory. */
MUST_CHECK struct error *placement_doubt(struct report *report, struct notes *notes);
